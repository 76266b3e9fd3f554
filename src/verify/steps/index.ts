import type { Step } from "../step";
import { isolation } from "./isolation";
import { katib } from "./katib";
import { login, noToken, wrongPassword } from "./login";
import { model } from "./model";
import { notebook } from "./notebook";
import { pipeline } from "./pipeline";
import { queue } from "./queue";
import { trainJob } from "./trainjob";

export const STEPS: readonly Step[] = [
  noToken,
  wrongPassword,
  login,
  isolation,
  notebook,
  pipeline,
  trainJob,
  queue,
  katib,
  model,
];
