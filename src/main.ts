// What loading the package's folder gives. Pulumi starts a plugin in that way, and calls the function that it gets.
import { isLoadedAsPlugin } from "./engine/sdk-internals";
import * as library from "./index";
import { serve } from "./plugin/serve";

export = isLoadedAsPlugin(module) ? serve : library;
