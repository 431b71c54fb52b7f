import { useMutation } from '@tanstack/react-query';
import type { LucideIcon } from 'lucide-react';
import { type ReactNode, useEffect, useId, useRef, useState } from 'react';
import { Entries } from './fields.js';
import { Notice } from './states.js';

interface FormProps<Result> {
  submit: string;
  onSubmit: (entries: Entries) => Promise<Result>;
  danger?: boolean;
  readOnly?: boolean;
  onCancel?: () => void;
  onDone?: (result: Result) => void;
  /** Says more about an error than its message does, or gives nothing. */
  explain?: (error: Error) => ReactNode;
  children?: ReactNode;
}

/** Keeps what was typed when the server refuses it, and refreshes the page's data when it does not. */
export function Form<Result>({
  submit,
  onSubmit,
  danger,
  readOnly,
  onCancel,
  onDone,
  explain,
  children,
}: FormProps<Result>): ReactNode {
  const sending = useMutation({ mutationFn: onSubmit, onSuccess: onDone });
  return (
    <form
      className="stack"
      onChange={() => sending.isSuccess && sending.reset()}
      onSubmit={(event) => {
        event.preventDefault();
        event.stopPropagation();
        if (!sending.isPending) sending.mutate(new Entries(event.currentTarget));
      }}
    >
      {children && (
        <fieldset className="stack" disabled={readOnly}>
          {children}
        </fieldset>
      )}
      {sending.error && <Notice tone="bad">{explain?.(sending.error) || sending.error.message}</Notice>}
      {!readOnly && (
        <div className="row">
          <button className={`button ${danger ? 'danger' : 'primary'}`} aria-busy={sending.isPending}>
            {submit}
          </button>
          {onCancel && (
            <button type="button" className="button" onClick={onCancel}>
              Cancel
            </button>
          )}
          {!onDone && (
            <span role="status" className="toned good">
              {sending.isSuccess && 'Saved'}
            </span>
          )}
        </div>
      )}
    </form>
  );
}

export function Dialog({
  title,
  onClose,
  children,
}: {
  title: string;
  onClose: () => void;
  children: ReactNode;
}): ReactNode {
  const dialog = useRef<HTMLDialogElement>(null);
  const id = useId();
  useEffect(() => {
    const opener = document.activeElement as HTMLElement | null;
    dialog.current!.showModal();
    return () => opener?.focus();
  }, []);
  return (
    <dialog ref={dialog} aria-labelledby={id} onClose={onClose}>
      <div className="stack">
        <h2 id={id}>{title}</h2>
        {children}
      </div>
    </dialog>
  );
}

interface ButtonLook {
  label: string;
  icon?: LucideIcon;
  look?: 'primary' | 'quiet';
}

interface FormButtonProps<Result> extends ButtonLook, Pick<FormProps<Result>, 'onSubmit' | 'danger' | 'children'> {
  title?: string;
  submit?: string;
  /** What takes the form's place once it is sent. If that is nothing, the dialog closes. */
  result?: (result: Result) => ReactNode;
}

/** A button that asks in a dialog before it acts. */
export function FormButton<Result>({
  label,
  icon: Icon,
  look,
  title,
  submit,
  result,
  ...form
}: FormButtonProps<Result>): ReactNode {
  const [open, setOpen] = useState<{ outcome?: ReactNode }>();
  const close = (): void => setOpen(undefined);
  const finish = (answer: Result): void => {
    const outcome = result?.(answer);
    setOpen(outcome ? { outcome } : undefined);
  };
  return (
    <>
      <button type="button" className={`button ${look ?? ''}`} onClick={() => setOpen({})}>
        {Icon && <Icon />}
        {label}
      </button>
      {open && (
        <Dialog title={title ?? label} onClose={close}>
          {open.outcome ? (
            <>
              {open.outcome}
              <div>
                <button className="button" autoFocus onClick={close}>
                  Done
                </button>
              </div>
            </>
          ) : (
            <Form {...form} submit={submit ?? label} onCancel={close} onDone={finish} />
          )}
        </Dialog>
      )}
    </>
  );
}

export function DeleteButton<Result>({
  label = 'Delete',
  what,
  ...form
}: { label?: string; what: string } & Pick<FormProps<Result>, 'onSubmit' | 'children'>): ReactNode {
  return <FormButton label={label} look="quiet" title={`${label} ${what}`} danger {...form} />;
}

interface ActionButtonProps<Result> extends ButtonLook {
  action: () => Promise<Result>;
  result?: (result: Result) => ReactNode;
}

/** A button that acts at once. An error, or a result, shows in a dialog. */
export function ActionButton<Result>({
  label,
  icon: Icon,
  look,
  action,
  result,
}: ActionButtonProps<Result>): ReactNode {
  const acting = useMutation({ mutationFn: action });
  const outcome = acting.error ? (
    <Notice tone="bad">{acting.error.message}</Notice>
  ) : (
    acting.isSuccess && result?.(acting.data)
  );
  return (
    <>
      <button
        type="button"
        className={`button ${look ?? ''}`}
        aria-busy={acting.isPending}
        onClick={() => acting.isPending || acting.mutate()}
      >
        {Icon && <Icon />}
        {label}
      </button>
      {outcome && (
        <Dialog title={label} onClose={acting.reset}>
          {outcome}
          <div>
            <button className="button" onClick={acting.reset}>
              Close
            </button>
          </div>
        </Dialog>
      )}
    </>
  );
}
