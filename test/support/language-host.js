// Stands in front of the language hosts that can be had without GitHub, which are older than the engine.
//
//   node language-host.js nodejs|PROGRAM ARGUMENT...
//
// It passes every call on to PROGRAM, but for `Link`, which those hosts lack and which it answers with nothing. As the
// host of Node it only starts a plugin, with the command that Pulumi's own host uses.
const { spawn } = require("node:child_process");
const { once } = require("node:events");
const { createRequire } = require("node:module");
const { join } = require("node:path");

const sdk = createRequire(require.resolve("@pulumi/pulumi"));
const grpc = sdk("@grpc/grpc-js");
const { LanguageRuntimeClient, LanguageRuntimeService } = sdk("./proto/language_grpc_pb");
const { LinkResponse, RunPluginResponse } = sdk("./proto/language_pb");
const { PluginInfo } = sdk("./proto/plugin_pb");

const forNode = {
  getPluginInfo: (_, reply) => reply(null, new PluginInfo()),
  installDependencies: (call) => call.end(),
  runPlugin(call) {
    const { request } = call;
    const folder = request.getInfo().getProgramDirectory();
    const script = createRequire(join(folder, "package.json")).resolve("@pulumi/pulumi/cmd/run-plugin");
    const env = Object.fromEntries(request.getEnvList().map((pair) => pair.split(/=(.*)/s, 2)));
    const child = spawn(process.execPath, [script, folder, ...request.getArgsList()], { cwd: request.getPwd(), env });
    child.stdout.on("data", (data) => call.write(new RunPluginResponse().setStdout(data)));
    child.stderr.on("data", (data) => call.write(new RunPluginResponse().setStderr(data)));
    child.on("close", () => call.end());
    call.on("cancelled", () => child.kill());
  },
};

async function forwardingTo(program, args) {
  const host = spawn(program, args, { stdio: ["inherit", "pipe", "inherit"] });
  const port = String(await once(host.stdout, "data")).trim();
  host.stdout.pipe(process.stdout);
  const client = new LanguageRuntimeClient(`127.0.0.1:${port}`, grpc.credentials.createInsecure());
  const forward = (name) => (call, reply) =>
    reply
      ? client[name](call.request, reply)
      : client[name](call.request)
          .on("error", (error) => call.emit("error", error))
          .pipe(call);
  const calls = Object.keys(LanguageRuntimeService).map((name) => [name, forward(name)]);
  return { ...Object.fromEntries(calls), link: (_, reply) => reply(null, new LinkResponse()) };
}

async function main([program, ...args]) {
  const server = new grpc.Server();
  server.addService(LanguageRuntimeService, program === "nodejs" ? forNode : await forwardingTo(program, args));
  server.bindAsync("127.0.0.1:0", grpc.ServerCredentials.createInsecure(), (_, port) => console.log(String(port)));
}

void main(process.argv.slice(2));
