# Every feature, on the servers of examples/strimzi.yaml and examples/cloudnative-pg.yaml, in the namespace `drift`.
image:
  repository: registry.example.com/agentdrift
  pullSecrets: [registry]

publicUrl: https://drift.example.com
allowedHosts: [alertmanager.monitoring.svc, models.corp.example.com]
settings:
  AGENTDRIFT_TRACES_PER_SECOND: 1000000

database:
  existingSecret: postgres-app
  caSecret: postgres-ca

redis:
  existingSecret: redis

kafka:
  brokers: ['kafka-kafka-bootstrap.drift.svc:9093']
  tls:
    enabled: true
    caSecret: kafka-cluster-ca-cert
    # Only for brokers that ask for a certificate. Strimzi's example listener does not.
    clientSecret: kafka-client
  sasl:
    mechanism: scram-sha-512
    username: agentdrift
    existingSecret: agentdrift
  topics:
    prefix: drift.
    partitions: 12
    retentionHours: 72

oidc:
  issuer: https://login.example.com
  clientId: agentdrift
  existingSecret: oidc
  name: Example SSO
  scopes: [openid, email, profile, groups]
  groupsClaim: groups
  adminGroups: [Platform Team]
  adminEmails: [on-call@example.com]

caBundle:
  configMap: corporate-authorities

proxy:
  url: http://proxy.egress.svc:3128

keda:
  enabled: true

services:
  ingest:
    autoscaling: { enabled: true }
  fingerprinter:
    autoscaling: { enabled: true }
  detector:
    autoscaling: { enabled: true, maxReplicas: 6 }
  alerter:
    autoscaling: { enabled: true, maxReplicas: 3 }
  replay:
    replicas: 1

ingress:
  enabled: true
  className: nginx
  tlsSecret: drift-tls
  annotations:
    nginx.ingress.kubernetes.io/proxy-body-size: 32m

networkPolicy:
  clientsFrom:
    - namespaceSelector:
        matchLabels: { kubernetes.io/metadata.name: ingress-nginx }
  serversEgress:
    - to: [{ podSelector: {} }]
      ports: [{ port: 9093 }, { port: 5432 }, { port: 6379 }]
  outsideEgress:
    - to:
        - namespaceSelector:
            matchExpressions: [{ key: kubernetes.io/metadata.name, operator: In, values: [egress, monitoring] }]

monitoring:
  enabled: true
  labels: { release: prometheus }
