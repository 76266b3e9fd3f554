import { restrictPods } from "../../transform/pod-security";
import { relocate } from "../../transform/relocate";
import { type Definition, homeOf } from "../definition";

const NAMESPACE = "kubeflow";

/** An existing operator is not verified: its CRDs may arrive later, and Kueue's condition says whether they have. */
export function jobOperator<Key extends "kuberay" | "trainingOperator">(key: Key): Definition<Key> {
  return {
    homes: (settings) => homeOf(settings, NAMESPACE),
    build({ existing, namespace = NAMESPACE }, { upstream }) {
      const objects = existing ? [] : upstream.objectsOf(key);
      relocate(objects, NAMESPACE, namespace);
      restrictPods(objects);
      return { objects };
    },
  };
}
