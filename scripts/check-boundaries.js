// Holds each project's source to its project.json: it imports only the projects in `implicitDependencies`, and only by
// their public names, and its SQL names only its own tables.
import { readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import ts from 'typescript';

/** Nearly every table refers to these, so any feature may read them in a join. */
const SHARED_TABLES = new Set(['projects', 'agents', 'environments']);
const MIGRATIONS = 'libs/platform/src/database/migrations/';

const read = (path) => readFileSync(path, 'utf8');
const filesLike = (...patterns) => ts.sys.readDirectory('.', undefined, ['dist'], patterns).map((path) => join(path));

const projects = filesLike('**/project.json').map((path) => ({
  implicitDependencies: [],
  ...JSON.parse(read(path)),
  root: dirname(path),
}));
const { paths } = JSON.parse(read('tsconfig.base.json')).compilerOptions;
const projectOf = (path) => projects.find(({ root }) => join(path).startsWith(`${root}/`));
const sources = filesLike('**/src/**/*.ts', '**/src/**/*.tsx')
  .map((path) => ({ path, project: projectOf(path), text: read(path) }))
  .filter(({ project }) => project);

function importProblems({ path, project, text }) {
  return ts.preProcessFile(text).importedFiles.flatMap(({ fileName }) => {
    const isRelative = fileName.startsWith('.');
    const target = projectOf(isRelative ? join(dirname(path), fileName) : (paths[fileName]?.[0] ?? ''));
    if (!target || target === project) return [];
    if (isRelative) return [`${path} reaches into ${target.name}. Import it by its name.`];
    return project.implicitDependencies.includes(target.name)
      ? []
      : [`${path} imports ${target.name}, which ${project.root}/project.json does not list.`];
  });
}

function circleProblems(project, chain = []) {
  if (chain.includes(project.name)) return [`Projects depend on each other: ${[...chain, project.name].join(' → ')}`];
  const dependencies = projects.filter(({ name }) => project.implicitDependencies.includes(name));
  return dependencies.flatMap((dependency) => circleProblems(dependency, [...chain, project.name]));
}

const tableOwners = new Map(
  sources.flatMap(({ project, text }) =>
    Array.from(text.matchAll(/@Entity\('(\w+)'/g), ([, table]) => [table, project]),
  ),
);

function tableProblems({ path, project, text }) {
  if (path.startsWith(MIGRATIONS) || !/^(libs|services)\//.test(path)) return [];
  return Array.from(text.matchAll(/\b(DELETE FROM|INSERT INTO|UPDATE|FROM|JOIN|USING) (\w+)/g)).flatMap(
    ([, keyword, table]) => {
      const owner = tableOwners.get(table) ?? project;
      const isSharedRead = SHARED_TABLES.has(table) && ['FROM', 'JOIN', 'USING'].includes(keyword);
      return owner === project || isSharedRead ? [] : [`${path} names ${table}, a table of ${owner.name}.`];
    },
  );
}

const problems = new Set([
  ...sources.flatMap(importProblems),
  ...projects.flatMap((project) => circleProblems(project)),
  ...sources.flatMap(tableProblems),
]);
for (const problem of problems) console.error(problem);
process.exitCode = problems.size > 0 ? 1 : 0;
