# ci/example-values.yaml is a complete example, and docs/deployment.md explains the choices.

image:
  # Required: where you pushed the image that you built from the Dockerfile.
  repository: ''
  # Default: the chart's appVersion.
  tag: ''
  pullPolicy: IfNotPresent
  pullSecrets: []

# Where people reach the dashboard. The Ingress takes its host from this.
publicUrl: ''
logLevel: info
# The private hosts that alerts and replays may call.
allowedHosts: []
# Further variables for every service, such as AGENTDRIFT_TRACES_PER_SECOND.
settings: {}

keys:
  # A Secret with `admin-key` and `encryption-keys`. With none, the first install generates one that cannot change.
  existingSecret: ''

database:
  # Required: a Secret that holds the URL.
  existingSecret: ''
  urlKey: uri
  # A Secret with the server's authority. It turns on TLS, with the server's name checked.
  caSecret: ''
  caKey: ca.crt

redis:
  # Required: a Secret that holds the URL, redis:// or rediss://.
  existingSecret: ''
  urlKey: uri

kafka:
  # Required. KEDA runs in another namespace, so give names that work from there.
  brokers: []
  tls:
    enabled: false
    caSecret: ''
    caKey: ca.crt
    # A Secret with a client certificate and its key.
    clientSecret: ''
    certKey: tls.crt
    keyKey: tls.key
  sasl:
    # plain, scram-sha-256 or scram-sha-512
    mechanism: ''
    username: ''
    existingSecret: ''
    passwordKey: password
  # Partitions, replication and retention apply to the topics that do not exist yet.
  topics:
    prefix: ''
    partitions: 12
    # 0 means three, or as many as there are brokers.
    replication: 0
    retentionHours: 168

oidc:
  issuer: ''
  clientId: ''
  existingSecret: ''
  clientSecretKey: client-secret
  name: ''
  scopes: []
  groupsClaim: ''
  adminGroups: []
  adminEmails: []

# A ConfigMap of further certificate authorities, for Redis, sign-in, alerts and replays.
caBundle:
  configMap: ''
  key: ca.crt

# For calls that leave the cluster.
proxy:
  url: ''
  # A Secret that holds the URL instead, if that has a password.
  existingSecret: ''
  urlKey: url
  noProxy: [.svc, .cluster.local]

# What each service has, unless it says otherwise below.
defaults:
  replicas: 2
  resources:
    requests: { cpu: 100m, memory: 256Mi }
    limits: { memory: 1Gi }
  autoscaling:
    enabled: false
    maxReplicas: 12
    cpuPercent: 70
    # With KEDA: unread messages for each replica. A message holds all the traces of one request.
    lagMessages: 200
  podAnnotations: {}
  podLabels: {}
  nodeSelector: {}
  tolerations: []
  affinity: {}
  priorityClassName: ''
  serviceAccountName: ''

services:
  ingest:
    resources:
      requests: { cpu: 500m, memory: 512Mi }
      limits: { memory: 2Gi }
  fingerprinter:
    resources:
      requests: { cpu: 500m, memory: 512Mi }
      limits: { memory: 2Gi }
  detector:
    resources:
      requests: { cpu: 500m, memory: 512Mi }
      limits: { memory: 2Gi }
  alerter: {}
  replay: {}
  api-gateway: {}

# With KEDA, the services that read Kafka scale on their lag. Without, all scale on CPU.
keda:
  enabled: false

# Set both to null where the cluster assigns users, as OpenShift does.
runAsUser: 1000
runAsGroup: 1000

ingress:
  enabled: false
  className: ''
  annotations: {}
  tlsSecret: ''

networkPolicy:
  enabled: true
  # Who may call the gateway and ingest. Empty means anyone, who still needs a credential.
  clientsFrom: []
  # Who may read metrics, which need no credential and name every agent.
  metricsFrom:
    - namespaceSelector:
        matchLabels: { kubernetes.io/metadata.name: monitoring }
  # Egress is open until this lists rules for Kafka, Postgres and Redis.
  serversEgress: []
  # Then, what the alerter, replay and the gateway may reach besides.
  outsideEgress: []

# For the Prometheus Operator and Grafana's sidecar.
monitoring:
  enabled: false
  labels: {}
