import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { removeFolder, scratchFolder, startLocalKafka } from '@agentdrift/testbed';
import { deploy, describeWithServers, infrastructure } from './support/deploy.js';
import { itWith, runExample } from './support/examples.js';
import { expectRun } from './support/otlp.js';

describeWithServers('a broker that requires TLS and SASL', () => {
  const folder = scratchFolder();
  const [cert, key, keystore] = ['cert.pem', 'key.pem', 'keystore.pem'].map((name) => join(folder, name));
  let broker;
  afterAll(async () => {
    await broker?.stop();
    removeFolder(folder);
  });

  itWith('java')('carries traces for services with the certificate and the password', async () => {
    const request = 'openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=kafka -addext subjectAltName=IP:127.0.0.1';
    await runExample([...request.split(' '), '-keyout', key, '-out', cert]);
    writeFileSync(keystore, Buffer.concat([readFileSync(key), readFileSync(cert)]));
    broker = await startLocalKafka(() => ({
      'listener.security.protocol.map': 'CONTROLLER:PLAINTEXT,PLAINTEXT:SASL_SSL',
      'inter.broker.listener.name': 'PLAINTEXT',
      'sasl.enabled.mechanisms': 'PLAIN',
      'sasl.mechanism.inter.broker.protocol': 'PLAIN',
      'listener.name.plaintext.plain.sasl.jaas.config':
        'org.apache.kafka.common.security.plain.PlainLoginModule required username="drift" password="open" user_drift="open";',
      'listener.name.plaintext.ssl.client.auth': 'required',
      'ssl.keystore.type': 'PEM',
      'ssl.keystore.location': keystore,
      'ssl.truststore.type': 'PEM',
      'ssl.truststore.location': cert,
    }));
    const app = await deploy(
      {
        KAFKA_TLS_CA_FILE: cert,
        KAFKA_TLS_CERT_FILE: cert,
        KAFKA_TLS_KEY_FILE: key,
        KAFKA_SASL_MECHANISM: 'PLAIN',
        KAFKA_SASL_USERNAME: 'drift',
        KAFKA_SASL_PASSWORD: 'open',
      },
      { ...infrastructure(), kafka: broker.address },
    );
    await app.send([{ run_id: 'secured', agent: 'a' }]);
    await expectRun(app, 'secured', { agent: 'a' });
  });
});
