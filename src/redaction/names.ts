// Which names stand before a credential, as a variable, a flag, a header or a key.

/** Only this much of a name's end or of a value's start is judged, so that judging one takes a bounded time. */
export const JUDGED = 200;

/** These are matched against a name in snake case. */
const CERTAIN = new RegExp(
  [
    "(pass(word|wd|phrase)|token|_pwd|(^|_)(pass|pw)|bindpw)",
    "(api|access|secret|private|account|license|encryption|signing|master)_?key(_id|_data|_base)?",
    "(client|app|api|cookie|jwt|session|shared|signing|hmac)_?secret",
    "client_key_data|(^|_)(authorization|cookie)|last_applied_configuration",
  ]
    .map((each) => `(${each})$`)
    .join("|"),
);
/** In Kubernetes these as often name a Secret, or a key in one. */
const OF_A_SECRET = /secret$/;
const DOUBTFUL = /(._key|credentials?|(^|_)auth)$/;
const NO_CREDENTIAL =
  /(^|_)((page|continuation|[be]os|pad|unk|sep|cls|mask)_?token|(public|cache|topology|label|object|idempotency)_key|proxy_pass)$/;

const KEYWORD =
  /^(true|false|yes|no|on|off|null|nil|none|undefined|enabled|disabled|required|optional|str|string|EOF|expired|invalid|missing|forbidden|unauthorized)$/i;
/** A variable, a template, a placeholder, a file, code that fetches a value, or a value that is hidden already. */
const STAND_IN =
  /^(\$\$?([({]|[A-Za-z_]+$|[A-Z_][A-Z\d_]*$)|%[A-Z_]+\(|\{\{|\{\w*\}?$|\(\(kubeflow:|[[(]secret\b|<[\w -]+>?$|%[sv]$|ENC\[|[*x]+$|[~.]{0,2}\/[a-z\d_./-]*$|[A-Za-z_.]+[([]([A-Za-z_.]*[)\]]?)$)/;

export function isLastApplied(key: string): boolean {
  return key.endsWith("/last-applied-configuration");
}

export function isKeyword(value: string): boolean {
  return KEYWORD.test(value);
}

/** Whether a text holds no credential whatever its name is. */
export function isHarmless(value: string): boolean {
  const start = value.slice(0, JUDGED).trim();
  return start === "" || isKeyword(start) || STAND_IN.test(start);
}

/** Whether a text reads like `kubeflow/mysql-secret`. A UUID does not. */
function isObjectName(value: string): boolean {
  return /^[a-z\d./-]+$/.test(value) && /[./-]/.test(value) && !/[\da-f]{12}/.test(value);
}

/** Whether a text reads like a word or a name, which an output may hold for other reasons. */
export function isOrdinary(value: string): boolean {
  const start = value.slice(0, JUDGED);
  return /^([A-Za-z_.-]{1,30}|\d{1,5})$/.test(start) || isObjectName(start);
}

/** How to tell whether the value under this name is a credential. Undefined if none is. */
export function judgeOf(name: string): ((value: string) => boolean) | undefined {
  const end = name.slice(-JUDGED);
  if (!/pass|pw|token|key|secret|auth|cookie|credential|applied/i.test(end)) return undefined;
  const words = end
    .replace(/([a-z\d])([A-Z])/g, "$1_$2")
    .replace(/[^A-Za-z\d]/g, "_")
    .toLowerCase();
  if (NO_CREDENTIAL.test(words)) return undefined;
  // Many custom resources call the key of a Secret `secretKey`.
  if (CERTAIN.test(words) && end !== "secretKey") return (value) => !isHarmless(value);
  if (OF_A_SECRET.test(words)) return (value) => !isHarmless(value) && !isObjectName(value.slice(0, JUDGED));
  return DOUBTFUL.test(words) ? (value) => !isHarmless(value) && !isOrdinary(value) : undefined;
}
