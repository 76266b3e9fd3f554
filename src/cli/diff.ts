import type { Command } from "./command";
export const diff = {} as Command;
