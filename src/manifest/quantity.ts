const QUANTITY = /^([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)(?:([numkMGTPE])|([KMGTPE])i)?$/;

/** The number that a Kubernetes quantity stands for. NaN for anything else, such as a placeholder. */
export function parseQuantity(quantity: unknown): number {
  const [, digits, decimal, binary] = QUANTITY.exec(String(quantity)) ?? [];
  if (binary) return Number(digits) * 1024 ** ("KMGTPE".indexOf(binary) + 1);
  const power = decimal ? "num kMGTPE".indexOf(decimal) - 3 : 0;
  return power < 0 ? Number(digits) / 1000 ** -power : Number(digits) * 1000 ** power;
}

/** What can be derived from a size, whether it is known now or later. */
export const SIZE_FORMS = {
  /** A whole number from 1 to 1024. */
  fiftiethInMebibytes: (size: string): string =>
    String(Math.min(1024, Math.max(1, Math.floor(parseQuantity(size) / 50 / 1024 ** 2)))),
};
