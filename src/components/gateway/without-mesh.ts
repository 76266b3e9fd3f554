// For the components that can be installed with no mesh, and so with no gateway and no login.
import type { z } from "zod";
import type { ComponentType, EnabledComponents } from "../../blueprint/spec";
import type { Common } from "../../config/common";
import { object } from "../../config/fields";
import { refuseUnless } from "../../config/unsafe";
import { KubeflowError } from "../../errors";
import { refusePlainHttp } from "./address";
import { type GatewayConfig, gatewaySchema } from "./settings";

export interface WithoutMesh {
  /** Present if there is no mesh. With `gateway`, the component is published through its `front`. */
  withoutMesh?: { gateway?: GatewayConfig };
}

const WITH_NO_PODS = ["hostname", "port", "tls", "front"];

/** What a component's class is made from. Its `gateway` may then be settings as well as a prerequisite. */
export function withOrWithoutMesh({ id, className, settings }: ComponentType): ComponentType & {
  standalone(settings: { gateway?: GatewayConfig }, given: EnabledComponents): EnabledComponents;
} {
  const checks = (settings.def.checks ?? []) as z.core.$ZodCheck<unknown>[];
  return {
    id,
    className,
    settings: object({ ...settings.shape, gateway: gatewaySchema.optional() }).check(...checks),
    standalone: (own, given) => ({ [id]: settleMesh(own, given, own.gateway) }),
  };
}

/** Adds `withoutMesh` to a component's settings, unless there is a mesh among `others`. */
export function settleMesh(settings: object, others: EnabledComponents, gateway?: GatewayConfig): object & WithoutMesh {
  const hasMesh = Boolean(others.istio ?? others.gateway);
  if (hasMesh && gateway) throw new KubeflowError("gateway: with a mesh, these settings belong to its Gateway.");
  const problems = [
    ...Object.entries(gateway ?? {})
      .filter(([key, value]) => value !== undefined && !WITH_NO_PODS.includes(key))
      .map(([key]) => `gateway.${key}: has no effect with no mesh. Remove it.`),
    ...(gateway && !gateway.front ? ["gateway.front: is required, because with no mesh nothing else publishes."] : []),
  ];
  if (problems.length > 0) throw new KubeflowError("The gateway's settings cannot work together:", ...problems);
  return hasMesh ? settings : { ...settings, withoutMesh: { gateway } };
}

/** `risk` says what a stranger could then do. */
export function refuseOpenFront(gateway: GatewayConfig, common: Common, risk: string): void {
  refuseUnless(
    common,
    "noLogin",
    `gateway.front: with no mesh there is no login, so anybody who reaches it could ${risk}.`,
    "Remove `gateway` and forward a port, or use `preset: all-in-one`.",
  );
  refusePlainHttp(gateway, common);
}
