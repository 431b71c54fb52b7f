import { type Command, Option } from 'commander';
import { printableJson } from '../render/output.js';
import type { ScanOptions } from './scan-files.js';

export function declareScan(program: Command): void {
  program
    .command('scan')
    .description('find the episodes of drift in trace files, with no server')
    .argument('<files...>', 'JSON Lines, JSON or OTLP JSON, plain or gzipped; - for standard input')
    .option('--agent <name>', 'only this agent')
    .addOption(
      new Option('--sensitivity <level>', 'as in the settings').choices(['low', 'normal', 'high']).default('normal'),
    )
    .option('--segment-by <field>', 'a metadata or version field whose mix may shift without it being drift')
    .option('--json', 'print JSON')
    .action(async (files: string[], options: ScanOptions & { json?: true }) => {
      const [{ scanFiles }, { renderScan }] = await Promise.all([
        import('./scan-files.js'),
        import('../render/scan.js'),
      ]);
      const agents = await scanFiles(files, options, Date.now());
      console.log(options.json ? printableJson({ agents }) : renderScan(agents));
    });
}
