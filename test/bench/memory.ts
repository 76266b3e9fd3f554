import { readdirSync, readFileSync } from "node:fs";

function read(file) {
  try {
    return readFileSync(file, "utf8");
  } catch {
    return "";
  }
}

/** Samples the processes below this one that are not part of a sandbox. `stop` gives peaks in MB. */
export function watchMemory() {
  const peak = { total: 0, node: 0 };
  const timer = setInterval(() => {
    const all = readdirSync("/proc")
      .filter((name) => /^\d+$/.test(name))
      .map((pid) => {
        const status = read(`/proc/${pid}/status`);
        const field = (name) => Number(new RegExp(`^${name}:\\s+(\\d+)`, "m").exec(status)?.[1] ?? 0);
        return {
          pid: Number(pid),
          parent: field("PPid"),
          resident: field("VmRSS") / 1024,
          highest: field("VmHWM") / 1024,
        };
      });
    const below = new Set([process.pid]);
    for (const parent of below)
      for (const each of all)
        if (each.parent === parent && !/images\.js/.test(read(`/proc/${each.pid}/cmdline`))) below.add(each.pid);
    const members = all.filter(({ pid }) => below.has(pid) && pid !== process.pid);
    peak.total = Math.max(
      peak.total,
      members.reduce((sum, { resident }) => sum + resident, 0),
    );
    for (const { pid, highest } of members)
      if (/^[^\0]*node\0.*pulumi\/cmd\/run/s.test(read(`/proc/${pid}/cmdline`)))
        peak.node = Math.max(peak.node, highest);
  }, 1000);
  return { stop: () => (clearInterval(timer), peak) };
}
