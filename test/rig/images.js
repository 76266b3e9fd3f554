// The images that only tests run for real, in the form of the tables of the sandbox's `programs.js` and `images.js`.
const images = {
  "cert-manager-acmesolver": { program: "cert-manager-acme", file: "/bin/acmesolver" },
  pebble: { program: "pebble" },
  etcd: { program: "etcd" },
  traefik: { program: "traefik" },
};

const linksFor = (programs) =>
  programs.includes("cert-manager-acme")
    ? { "bin/controller": "cert-manager-acme", "bin/acmesolver": "cert-manager-acme" }
    : {};

module.exports = { images, linksFor };
