import { z } from 'zod';

type Patchable<Shape extends Record<string, z.ZodDefault>> = {
  [Name in keyof Shape]: z.ZodOptional<z.ZodNullable<ReturnType<Shape[Name]['unwrap']>>>;
};

/** The same fields as a patch: one that is left out stays as it is, and null puts its default back. */
export const patchable = <Shape extends Record<string, z.ZodDefault>>(shape: Shape): Patchable<Shape> =>
  Object.fromEntries(
    Object.entries(shape).map(([name, field]) => [name, z.nullish(field.unwrap())]),
  ) as Patchable<Shape>;
