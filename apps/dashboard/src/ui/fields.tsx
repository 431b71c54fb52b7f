import { type ComponentProps, type ReactNode, useId } from 'react';

interface Labelled {
  label: string;
  hint?: ReactNode;
}

type Wiring = { id: string; 'aria-describedby'?: string };

function Field({
  label,
  hint,
  check,
  children,
}: Labelled & { check?: boolean; children: (wiring: Wiring) => ReactNode }): ReactNode {
  const id = useId();
  const control = children({ id, 'aria-describedby': hint ? `${id}-hint` : undefined });
  return (
    <div className={check ? 'field check' : 'field'}>
      {check && control}
      <label htmlFor={id}>{label}</label>
      {!check && control}
      {hint && (
        <p id={`${id}-hint`} className="muted small">
          {hint}
        </p>
      )}
    </div>
  );
}

export function Input({ label, hint, ...input }: Labelled & ComponentProps<'input'>): ReactNode {
  return (
    <Field label={label} hint={hint} check={input.type === 'checkbox'}>
      {(wiring) => (
        <input autoComplete="off" step={input.type === 'number' ? 'any' : undefined} {...wiring} {...input} />
      )}
    </Field>
  );
}

export function TextArea({ label, hint, ...area }: Labelled & ComponentProps<'textarea'>): ReactNode {
  return (
    <Field label={label} hint={hint}>
      {(wiring) => <textarea rows={4} spellCheck={false} {...wiring} {...area} />}
    </Field>
  );
}

export type Option = string | [value: string, label: string];

export function Select({
  label,
  hint,
  options,
  ...select
}: Labelled & { options: readonly Option[] } & ComponentProps<'select'>): ReactNode {
  return (
    <Field label={label} hint={hint}>
      {(wiring) => (
        <select {...wiring} {...select}>
          {options.map((option) => {
            const [value, text] = typeof option === 'string' ? [option, option] : option;
            return (
              <option key={value} value={value}>
                {text}
              </option>
            );
          })}
        </select>
      )}
    </Field>
  );
}

interface ChoicesProps extends Labelled {
  name: string;
  options: readonly string[];
  chosen: readonly string[];
}

export function Choices({ label, hint, name, options, chosen }: ChoicesProps): ReactNode {
  return (
    <fieldset className="field">
      <legend>{label}</legend>
      <div className="facts compact">
        {options.map((option) => (
          <Input
            key={option}
            type="checkbox"
            label={option}
            name={name}
            value={option}
            defaultChecked={chosen.includes(option)}
          />
        ))}
      </div>
      {hint && <p className="muted small">{hint}</p>}
    </fieldset>
  );
}

/** A time as a `datetime-local` input holds it. The dashboard's times are all in UTC. */
export const asInputTime = (iso: string | null | undefined): string => iso?.slice(0, 16) ?? '';

/** What was typed into a form. A field that is left empty reads as undefined. */
export class Entries {
  private readonly data: FormData;

  constructor(form: HTMLFormElement) {
    this.data = new FormData(form);
  }

  all<Value extends string = string>(name: string): Value[] {
    return this.data.getAll(name) as Value[];
  }

  /** For a field that is `required`, or a select. */
  text<Value extends string = string>(name: string): Value {
    return (this.all(name)[0] ?? '').trim() as Value;
  }

  optional(name: string): string | undefined {
    return this.text(name) || undefined;
  }

  number(name: string): number | undefined {
    return this.text(name) ? Number(this.text(name)) : undefined;
  }

  share(name: string): number | undefined {
    return this.text(name) ? Number((Number(this.text(name)) / 100).toPrecision(12)) : undefined;
  }

  checked(name: string): boolean {
    return this.data.has(name);
  }

  time(name: string): string | undefined {
    return this.text(name) ? new Date(`${this.text(name)}Z`).toISOString() : undefined;
  }

  lines(name: string): string[] {
    return this.text(name)
      .split('\n')
      .map((line) => line.trim())
      .filter(Boolean);
  }

  json(name: string): unknown {
    try {
      return this.text(name) ? JSON.parse(this.text(name)) : undefined;
    } catch (error) {
      throw new Error(`${name} is not valid JSON: ${(error as Error).message}`, { cause: error });
    }
  }
}

export const asPercent = (share: number): number => Number((share * 100).toPrecision(12));
