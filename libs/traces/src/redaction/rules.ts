/** Gives what is stored in place of a match of the named rule. */
export type Mask = (match: string, name: string) => string;

export interface Rule {
  /** A fast pre-check, which matches every text that the rule could change. */
  hint: RegExp;
  apply(text: string, mask: Mask): string;
}

export const marker = (name: string): string => `[redacted:${name}]`;

const anyOf = (...patterns: string[]): string => `(?:${patterns.join('|')})`;

/**
 * A lookbehind for "not after one of these characters". Text often holds JSON, so the letter of an escape such as `\n`
 * is exempt.
 */
const notAfter = (characters: string): string => String.raw`(?<!${characters}(?<!\\[nrt]))`;

/**
 * These patterns run on V8's backtracking engine. Each repeat is bounded, ends its pattern, or can only begin at the
 * start of a run of its characters, so that none takes more than linear time.
 */
function builtIn(name: string, hint: string, pattern: RegExp, accepts?: (match: string) => boolean): Rule {
  return {
    hint: new RegExp(hint),
    apply: (text, mask) => text.replace(pattern, (match) => (accepts?.(match) === false ? match : mask(match, name))),
  };
}

/**
 * Every prefix in `TOKENS` ends in one of these. Searching for a rare character and looking behind it is five times as
 * fast.
 */
const PREFIX_END = '[-_.IJ]';

/** A prefix, and what has to follow it. */
const TOKENS: [prefix: string, rest: string][] = [
  [
    'sk-',
    String.raw`(?:(?:proj|ant|svcacct|admin|or|lf)-|(?<=${notAfter('[a-z]')}sk-)(?=[\w-]{0,40}[\dA-Z]))[\w-]{20,}`,
  ],
  ['[sr]k_', '(?:live|test)_[A-Za-z0-9]{16,}'],
  ['gh[pousr]_', '[A-Za-z0-9]{30,}'],
  ['github_pat_', String.raw`\w{30,}`],
  ['glpat-', String.raw`[\w-]{20,}`],
  ['xox[abeprs]-', String.raw`[\w-]{10,}`],
  ['(?:hf|gsk|npm|r8|whsec)_', '[A-Za-z0-9+/]{30,}=*'],
  ['(?:xai|pplx)-', '[A-Za-z0-9]{40,}'],
  ['A[KS]I', 'A[A-Z0-9]{16}(?![A-Za-z0-9]{2})'],
  ['adk_', String.raw`[\w-]{43}`],
  ['AI(?=za)', String.raw`za[\w-]{35}`],
  ['ya29\\.', String.raw`[\w-]{20,}`],
  ['eyJ', String.raw`(?<!eyJ[\w-]{0,8000}?eyJ)[\w-]{8,8000}\.[\w-]{8,}(?:\.[\w-]*)*`],
  ['-----(?=B)', 'BEGIN [A-Z ]{0,30}PRIVATE KEY[A-Z ]{0,10}-----[^"]*?(?:-----END [A-Z ]{0,50}-----|(?=\\\\{0,7}"|$))'],
];

const SECRET_NAME = anyOf(
  'api[_-]?key|(?:secret|private|access)[_-]?key|secret|pass(?:word|wd|phrase)',
  '(?:access|refresh|auth|api|session|id)[_-]?token',
);
const SECRET_FIELD = new RegExp(`(?:${SECRET_NAME}|authorization|cookie)$`, 'i');
/** A field named `token` may hold a model's token, so its value is redacted only if it looks like a credential. */
const OPAQUE = String.raw`[\w+/~.=-]{20,}`;
const OPAQUE_VALUE = new RegExp(`^${OPAQUE}$`);

/** Whether the field's name says that its value is a secret. */
export const isSecretField = (name: string, value: string): boolean =>
  value !== '' && (SECRET_FIELD.test(name) || (/token$/i.test(name) && OPAQUE_VALUE.test(value)));

const QUOTE = String.raw`\\{0,3}["']`;
const NAME_END = anyOf(
  ...['key', 'ret', 'ord', 'swd', 'ase', 'ken', 'ion'].map((end) =>
    end.replace(/./g, (letter) => `[${letter}${letter.toUpperCase()}]`),
  ),
);
const NAMED_SECRETS = [
  // In quotes a value may hold spaces. A bare one needs `=` or a digit, so that "password: see below" stays.
  String.raw`(?<=${SECRET_NAME}(?:${QUOTE})? ?[:=] ?${QUOTE})(?!\[redacted:)[^"'\\\n]{4,}`,
  String.raw`(?<=${SECRET_NAME}(?:=| ?[:=] ?(?=[\w+/-]{0,40}\d)))[\w+/~.!@#$%^=-]{8,}`,
  `(?<=token(?:${QUOTE})? ?[:=] ?(?:${QUOTE})?)${OPAQUE}`,
  String.raw`(?<=Bearer )(?=[\w~+/.-]{0,40}\d|[\w~+/.-]{24})[\w~+/.-]{12,}=*`,
  String.raw`(?<=Authorization(?:${QUOTE})?: ?(?:${QUOTE})?(?:Basic|Token) )[\w+/.-]{8,}=*`,
  String.raw`(?<=://[^\s:/@"']{0,100}:)(?!\[redacted:)[^\s/@"']{1,200}(?=@)`,
];

export const SECRETS: Rule[] = [
  builtIn(
    'secret',
    `${PREFIX_END}(?<=${anyOf(...TOKENS.map(([prefix]) => prefix))})`,
    new RegExp(anyOf(...TOKENS.map((parts) => parts.join(''))), 'g'),
  ),
  builtIn(
    'secret',
    String.raw`[:=Bb](?:(?<=${NAME_END}(?:${QUOTE})? ?[:=])|//[^\s/]{1,300}@|earer |EARER )`,
    new RegExp(`(?<=[:= "'])${anyOf(...NAMED_SECRETS)}`, 'gi'),
  ),
];

/** The prefixes and lengths that the card networks issue. No Unix time, in any unit, and no date is among them. */
const ISSUED = new RegExp(
  `^${anyOf(
    String.raw`4\d{15}|5[1-5]\d{14}|2(?:22[1-9]|2[3-9]\d|[3-6]\d\d|7[01]\d|720)\d{12}|3[47]\d{13}`,
    String.raw`3(?:0[0-5]|[68]\d)\d{11}|35(?:2[89]|[3-8]\d)\d{12}|6(?:011|4[4-9]\d|5\d\d)\d{12}|62\d{14}(?:\d{3})?`,
  )}$`,
);

function isCardNumber(written: string): boolean {
  const digits = written.replace(/\D/g, '');
  let luhnSum = 0;
  for (let place = 0; place < digits.length; place++) {
    const weighted = Number(digits[digits.length - 1 - place]) * (1 + (place % 2));
    luhnSum += weighted > 9 ? weighted - 9 : weighted;
  }
  return luhnSum % 10 === 0 && ISSUED.test(digits);
}

const GAP = String.raw`[ \u00a0-]`;
/** A number that is joined to letters, a hyphen or a decimal point is part of something else. */
const CARD_START = new RegExp(String.raw`${notAfter(String.raw`\w`)}(?<!\w-|\d\.)[2-6]\d{3}(?=${GAP}?\d{4})`, 'g');
const CARD_FORMS = [
  String.raw`\d{14,19}`,
  String.raw`\d{4}(?:${GAP}\d{4}){3}${GAP}\d{3}`,
  String.raw`\d{4}(?:${GAP}\d{4}){3}`,
  String.raw`\d{4}${GAP}\d{6}${GAP}\d{4,5}`,
].map((form) => new RegExp(String.raw`${form}(?!\w|-\w|\.\d)`, 'y'));

function cardAt(text: string, index: number): string | undefined {
  for (const form of CARD_FORMS) {
    form.lastIndex = index;
    const written = form.exec(text)?.[0];
    if (written && isCardNumber(written)) return written;
  }
  return undefined;
}

/** Every group of digits is tried as a start, because a card may follow a year or be followed by its security code. */
export const CARDS: Rule = {
  hint: new RegExp(String.raw`\d{4}${GAP}?\d{4}${GAP}?\d\d${GAP}?\d\d${GAP}?\d\d`),
  apply(text, mask) {
    let [result, copied] = ['', 0];
    for (const { index } of text.matchAll(CARD_START)) {
      const card = index < copied ? undefined : cardAt(text, index);
      if (!card) continue;
      result += text.slice(copied, index) + mask(card, 'card');
      copied = index + card.length;
    }
    return result + text.slice(copied);
  },
};

const LOCAL_PART = String.raw`[\p{L}\p{N}_.%+-]`;
export const EMAILS = builtIn(
  'email',
  '@',
  new RegExp(
    String.raw`${notAfter(LOCAL_PART)}(?!(?<=\\)[nrt])${LOCAL_PART}+@(?:[\p{L}\p{N}-]{1,63}\.){1,8}\p{L}{2,24}`,
    'gu',
  ),
);

/** International numbers, North American ones with separators, and national ones that open with 0 and have spaces. */
export const PHONES = builtIn(
  'phone',
  String.raw`\+\d|\d[ .)-]{1,2}\d{3}|0\d \d`,
  new RegExp(
    String.raw`${notAfter(String.raw`\w`)}(?<!\w[.-])${anyOf(
      String.raw`\+[1-9](?:[ .()-]{0,2}\d){7,14}`,
      String.raw`(?:1[ .-])?(?:\(\d{3}\) ?|\d{3}[ .-])\d{3}[ .-]\d{4}`,
      String.raw`0[1-9]\d{0,3} \d(?: ?\d){5,8}`,
    )}(?!\w|[.-]\d)`,
    'g',
  ),
);
