{{/* Takes a map of variables, and leaves out the empty ones. `$` is doubled, or Kubernetes would expand `$(NAME)`. */}}
{{- define "agentdrift.variables" -}}
{{- range $name, $value := . }}
{{- if or $value (kindIs "bool" $value) }}
- name: {{ $name }}
  value: {{ kindIs "string" $value | ternary $value (toJson $value) | replace "$" "$$" | quote }}
{{- end }}
{{- end }}
{{- end }}

{{/* Takes a variable's name, a Secret's name and a key. */}}
{{- define "agentdrift.fromSecret" -}}
{{- if index . 1 }}
- name: {{ index . 0 }}
  valueFrom:
    secretKeyRef: { name: {{ index . 1 | quote }}, key: {{ index . 2 | quote }} }
{{- end }}
{{- end }}

{{/* What the migration needs too. None of it may depend on the chart's own resources, which a hook comes before. */}}
{{- define "agentdrift.storageEnvironment" -}}
{{- $kafka := .Values.kafka }}
{{- include "agentdrift.fromSecret" (list "DATABASE_URL" (required "database.existingSecret is required" .Values.database.existingSecret) .Values.database.urlKey) }}
{{- if $kafka.sasl.mechanism }}
{{- include "agentdrift.fromSecret" (list "KAFKA_SASL_PASSWORD" (required "kafka.sasl.existingSecret is required" $kafka.sasl.existingSecret) $kafka.sasl.passwordKey) }}
{{- end }}
{{- include "agentdrift.variables" (dict
  "KAFKA_BROKERS" (required "kafka.brokers is required" (join "," $kafka.brokers))
  "KAFKA_TLS" $kafka.tls.enabled
  "KAFKA_TLS_CA_FILE" (and $kafka.tls.caSecret "/certificates/kafka-ca.crt")
  "KAFKA_TLS_CERT_FILE" (and $kafka.tls.clientSecret "/certificates/kafka-client.crt")
  "KAFKA_TLS_KEY_FILE" (and $kafka.tls.clientSecret "/certificates/kafka-client.key")
  "KAFKA_SASL_MECHANISM" $kafka.sasl.mechanism
  "KAFKA_SASL_USERNAME" $kafka.sasl.username
  "DATABASE_TLS_CA_FILE" (and .Values.database.caSecret "/certificates/database-ca.crt")
  "NODE_EXTRA_CA_CERTS" (and .Values.caBundle.configMap "/certificates/bundle.crt")
  "AGENTDRIFT_TOPIC_PREFIX" $kafka.topics.prefix
  "AGENTDRIFT_TOPIC_PARTITIONS" $kafka.topics.partitions
  "AGENTDRIFT_TOPIC_REPLICATION" $kafka.topics.replication
  "AGENTDRIFT_TOPIC_RETENTION_HOURS" $kafka.topics.retentionHours
) }}
{{- end }}

{{- define "agentdrift.serviceEnvironment" -}}
{{- $name := include "agentdrift.name" . }}
{{- $keys := .Values.keys.existingSecret | default (print $name "-keys") }}
{{- $proxy := .Values.proxy }}
{{- include "agentdrift.storageEnvironment" . }}
{{- include "agentdrift.fromSecret" (list "REDIS_URL" (required "redis.existingSecret is required" .Values.redis.existingSecret) .Values.redis.urlKey) }}
{{- include "agentdrift.fromSecret" (list "AGENTDRIFT_ADMIN_KEY" $keys "admin-key") }}
{{- include "agentdrift.fromSecret" (list "AGENTDRIFT_ENCRYPTION_KEYS" $keys "encryption-keys") }}
{{- include "agentdrift.fromSecret" (list "HTTP_PROXY" $proxy.existingSecret $proxy.urlKey) }}
{{- include "agentdrift.fromSecret" (list "HTTPS_PROXY" $proxy.existingSecret $proxy.urlKey) }}
{{- $proxyUrl := empty $proxy.existingSecret | ternary $proxy.url "" }}
{{- include "agentdrift.variables" (mergeOverwrite (dict
  "AGENTDRIFT_PUBLIC_URL" .Values.publicUrl
  "AGENTDRIFT_INGEST_URL" (printf "http://%s-ingest:8000" $name)
  "AGENTDRIFT_LOG_LEVEL" .Values.logLevel
  "AGENTDRIFT_ALLOWED_HOSTS" (join "," .Values.allowedHosts)
  "HTTP_PROXY" $proxyUrl
  "HTTPS_PROXY" $proxyUrl
  "NO_PROXY" (and (or $proxy.url $proxy.existingSecret) (join "," $proxy.noProxy))
) .Values.settings) }}
{{- end }}

{{- define "agentdrift.signInEnvironment" -}}
{{- $oidc := .Values.oidc }}
{{- if $oidc.issuer }}
{{- $_ := required "publicUrl is required with oidc.issuer" .Values.publicUrl }}
{{- include "agentdrift.fromSecret" (list "AGENTDRIFT_OIDC_CLIENT_SECRET" $oidc.existingSecret $oidc.clientSecretKey) }}
{{- include "agentdrift.variables" (dict
  "AGENTDRIFT_OIDC_ISSUER" $oidc.issuer
  "AGENTDRIFT_OIDC_CLIENT_ID" (required "oidc.clientId is required with oidc.issuer" $oidc.clientId)
  "AGENTDRIFT_OIDC_NAME" $oidc.name
  "AGENTDRIFT_OIDC_SCOPES" (join "," $oidc.scopes)
  "AGENTDRIFT_OIDC_GROUPS_CLAIM" $oidc.groupsClaim
  "AGENTDRIFT_OIDC_ADMIN_GROUPS" (join "," $oidc.adminGroups)
  "AGENTDRIFT_ADMIN_EMAILS" (join "," $oidc.adminEmails)
) }}
{{- end }}
{{- end }}
