import { generateKeyPairSync, randomBytes } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { SERVICE_NAMES } from '@agentdrift/contracts';
import { Daemon, eventually, freePort } from '@agentdrift/testbed';
import { describeWith, newFolder, renderChart, run, unreadVariables } from './support.js';

const EXAMPLE = ['--values', 'infra/k8s/ci/example-values.yaml'];
const ofKind = (objects, ...kinds) => objects.filter(({ kind }) => kinds.includes(kind));
const podsOf = (objects) => ofKind(objects, 'Deployment', 'Job').map(({ spec }) => spec.template);
const nameOf = ({ metadata }) => metadata.name.replace('agentdrift-', '');

describeWith(['helm'], 'the rendered chart', () => {
  let objects;
  beforeAll(async () => (objects = await renderChart(...EXAMPLE)));

  it("passes helm lint, and has the package's version", async () => {
    expect(await run(['helm', 'lint', '--strict', 'infra/k8s', ...EXAMPLE])).toContain('0 chart(s) failed');
    const { version } = JSON.parse(readFileSync('package.json', 'utf8'));
    expect(podsOf(objects)[0].spec.containers[0].image).toBe(`registry.example.com/agentdrift:${version}`);
  });

  it.each(['Deployment', 'PodDisruptionBudget'])('has a %s for each service', (kind) => {
    expect(new Set(ofKind(objects, kind).map(nameOf))).toEqual(new Set(SERVICE_NAMES));
  });

  it('sets only variables that the product reads, each once', async () => {
    const others = await renderChart(...EXAMPLE, '--set', 'kafka.topics.replication=3,proxy.existingSecret=proxy');
    for (const { spec } of podsOf([...objects, ...others])) {
      const names = spec.containers[0].env.map(({ name }) => name);
      expect(unreadVariables(names)).toEqual([]);
      expect(names).toEqual([...new Set(names)]);
    }
    expect(unreadVariables(['AGENTDRIFT_PROT'])).toHaveLength(1);
  });

  it('mounts every certificate that a variable names', () => {
    for (const { spec } of podsOf(objects)) {
      const [{ env, volumeMounts }] = spec.containers;
      const items = spec.volumes[0].projected.sources.flatMap(({ secret, configMap }) => (secret ?? configMap).items);
      const named = env.filter(({ name }) => /_FILE$|_CERTS$/.test(name)).map(({ value }) => value);
      expect(named.sort()).toEqual(items.map(({ path }) => `${volumeMounts[0].mountPath}/${path}`).sort());
      expect(named).toHaveLength(5);
    }
  });

  it('keeps values as they were written', async () => {
    const values = join(newFolder(), 'values.json');
    writeFileSync(values, JSON.stringify({ oidc: { name: 'A: "$(KAFKA_SASL_PASSWORD)"\nb' } }));
    const variables = podsOf(await renderChart(...EXAMPLE, '--values', values)).flatMap(
      ({ spec }) => spec.containers[0].env,
    );
    expect(variables).toContainEqual({ name: 'AGENTDRIFT_OIDC_NAME', value: 'A: "$$(KAFKA_SASL_PASSWORD)"\nb' });
    expect(variables).toContainEqual({ name: 'AGENTDRIFT_TRACES_PER_SECOND', value: '1000000' });
  });

  it('sends the two ingest paths straight to ingest', () => {
    const [{ host, http }] = ofKind(objects, 'Ingress')[0].spec.rules;
    expect([host, ...http.paths.map(({ path, backend }) => `${path} ${backend.service.name}`)]).toEqual([
      'drift.example.com',
      '/api/v1/traces agentdrift-ingest',
      '/v1/traces agentdrift-ingest',
      '/ agentdrift-api-gateway',
    ]);
  });

  it('scales consumers on lag with KEDA, and everything on CPU without', async () => {
    expect(ofKind(objects, 'ScaledObject').map(nameOf)).toEqual(['alerter', 'detector', 'fingerprinter']);
    expect(ofKind(objects, 'HorizontalPodAutoscaler').map(nameOf)).toEqual(['ingest']);
    const without = await renderChart(...EXAMPLE, '--set', 'keda.enabled=false');
    expect(ofKind(without, 'HorizontalPodAutoscaler')).toHaveLength(4);
    expect(without.filter(({ apiVersion }) => apiVersion.startsWith('keda'))).toEqual([]);
  });

  it('names a value that is misspelt or missing', async () => {
    await expect(renderChart(...EXAMPLE, '--set', 'services.detector.replica=3')).rejects.toThrow("'replica'");
    await expect(renderChart(...EXAMPLE, '--set', 'redis.existingSecret=')).rejects.toThrow('redis.existingSecret is');
  });
});

/** Stands in for an operator's definition: it takes any fields. */
const customResource = ([group, version, kind]) => ({
  apiVersion: 'apiextensions.k8s.io/v1',
  kind: 'CustomResourceDefinition',
  metadata: { name: `${kind.toLowerCase()}s.${group}` },
  spec: {
    group,
    scope: 'Namespaced',
    names: { kind, plural: `${kind.toLowerCase()}s` },
    versions: [
      {
        name: version,
        served: true,
        storage: true,
        schema: { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } },
      },
    ],
  },
});

describeWith(['helm', 'kubectl', 'etcd', 'kube-apiserver'], 'the chart on a real API server', () => {
  const folder = newFolder();
  const env = { KUBECONFIG: join(folder, 'kubeconfig') };
  const daemons = [];
  const kubectl = (words, object) =>
    run(['kubectl', '--cache-dir', folder, '-n', 'drift', ...words.split(' ')], { env, input: JSON.stringify(object) });
  const get = async (what) => JSON.parse(await kubectl(`get ${what} -o json`));
  const keys = async () => (await get('secret agentdrift-keys')).data;

  async function startApiServer() {
    const [port, etcdPort, peerPort] = [await freePort(), await freePort(), await freePort()];
    const [etcdUrl, token] = [`http://127.0.0.1:${etcdPort}`, randomBytes(16).toString('hex')];
    const [tokens, key] = [join(folder, 'tokens.csv'), join(folder, 'accounts.key')];
    writeFileSync(tokens, `${token},test,test,system:masters\n`);
    writeFileSync(
      key,
      generateKeyPairSync('rsa', { modulusLength: 2048 }).privateKey.export({ type: 'pkcs1', format: 'pem' }),
    );
    const etcd = `etcd --data-dir ${folder}/etcd --listen-client-urls ${etcdUrl} --advertise-client-urls ${etcdUrl}
      --listen-peer-urls http://127.0.0.1:${peerPort}`;
    const server = `kube-apiserver --etcd-servers ${etcdUrl} --bind-address 127.0.0.1 --secure-port ${port}
      --advertise-address 127.0.0.1 --endpoint-reconciler-type none --cert-dir ${folder} --token-auth-file ${tokens}
      --service-account-key-file ${key} --service-account-signing-key-file ${key} --service-account-issuer test
      --service-cluster-ip-range 10.0.0.0/24 --disable-admission-plugins ServiceAccount`;
    daemons.push(new Daemon(etcd.split(/\s+/), etcdPort), new Daemon(server.split(/\s+/), port));
    for (const daemon of daemons) await daemon.start();
    const cluster = { server: `https://127.0.0.1:${port}`, 'certificate-authority': join(folder, 'apiserver.crt') };
    const config = {
      'current-context': 'test',
      clusters: [{ name: 'test', cluster }],
      users: [{ name: 'test', user: { token } }],
      contexts: [{ name: 'test', context: { cluster: 'test', user: 'test' } }],
    };
    writeFileSync(env.KUBECONFIG, JSON.stringify(config), { mode: 0o600 });
    await eventually(() => kubectl('get --raw /readyz'), 180_000);
  }

  /** No node runs the migration's Job here, so it is marked as done, as its controller would. Gives its pod. */
  async function release(command) {
    const helm = run(['helm', command, 'agentdrift', 'infra/k8s', '-n', 'drift', ...EXAMPLE], { env });
    const job = await Promise.race([helm, eventually(() => get('job agentdrift-migrate'))]);
    const now = new Date().toISOString();
    const conditions = ['SuccessCriteriaMet', 'Complete'].map((type) => ({ type, status: 'True' }));
    const status = { startTime: now, completionTime: now, succeeded: 1, conditions };
    await kubectl(`patch job agentdrift-migrate --subresource status --type merge -p ${JSON.stringify({ status })}`);
    await helm;
    return job.spec.template;
  }

  beforeAll(async () => {
    await startApiServer();
    const labels = { 'pod-security.kubernetes.io/enforce': 'restricted' };
    const operators = [
      ['keda.sh', 'v1alpha1', 'ScaledObject'],
      ['keda.sh', 'v1alpha1', 'TriggerAuthentication'],
      ['monitoring.coreos.com', 'v1', 'PodMonitor'],
      ['monitoring.coreos.com', 'v1', 'PrometheusRule'],
    ];
    const namespace = { apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'drift', labels } };
    await kubectl('create -f -', {
      apiVersion: 'v1',
      kind: 'List',
      items: [namespace, ...operators.map(customResource)],
    });
    await eventually(() => kubectl(`get ${operators.map(([, , kind]) => kind).join()}`));
  });
  afterAll(() => Promise.all(daemons.map((daemon) => daemon.stop('SIGKILL'))));

  it('installs, with pods that restricted pod security admits', async () => {
    const pods = [await release('install'), ...podsOf((await get('deployments')).items)];
    const create = (spec) =>
      kubectl('create --dry-run=server -f -', { apiVersion: 'v1', kind: 'Pod', metadata: { name: 'pod' }, spec });
    expect(pods).toHaveLength(SERVICE_NAMES.length + 1);
    for (const { spec } of pods) await create(spec);
    await expect(create({ ...pods[0].spec, securityContext: {} })).rejects.toThrow('violates PodSecurity');
  });

  it('keeps its keys through an upgrade, a reinstall and a tool that renders it afresh', async () => {
    const first = await keys();
    expect(atob(first['encryption-keys'])).toHaveLength(48);
    await release('upgrade');
    await run(['helm', 'uninstall', 'agentdrift', '-n', 'drift'], { env });
    await release('install');
    const afresh = (await renderChart(...EXAMPLE, '-n', 'drift')).find((object) => nameOf(object) === 'keys');
    await expect(kubectl('apply -f -', afresh)).rejects.toThrow('immutable');
    expect(await keys()).toEqual(first);
  });

  it('refuses to upgrade once its keys are gone', async () => {
    await kubectl('delete secret agentdrift-keys');
    const upgrade = run(['helm', 'upgrade', 'agentdrift', 'infra/k8s', '-n', 'drift', ...EXAMPLE], { env });
    await expect(upgrade).rejects.toThrow('agentdrift-keys is missing');
  });
});
