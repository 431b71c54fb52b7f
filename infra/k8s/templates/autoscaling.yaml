{{- $kafka := .Values.kafka }}
{{- $release := include "agentdrift.name" . }}
{{- $secured := or $kafka.sasl.mechanism $kafka.tls.caSecret $kafka.tls.clientSecret }}
{{- range $name, $service := include "agentdrift.services" . | fromYaml }}
{{- $topics := get (include "agentdrift.subscriptions" $ | fromYaml) $name }}
{{- $scaling := $service.autoscaling }}
{{- if and $scaling.enabled $.Values.keda.enabled $topics }}
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata: {{- include "agentdrift.metadata" (list $ $name) | nindent 2 }}
spec:
  scaleTargetRef: { name: {{ $release }}-{{ $name }} }
  minReplicaCount: {{ int $service.replicas }}
  maxReplicaCount: {{ int $scaling.maxReplicas }}
  triggers:
    {{- range $topics }}
    - type: kafka
      metadata:
        bootstrapServers: {{ join "," $kafka.brokers | quote }}
        consumerGroup: {{ printf "%sagentdrift.%s.%s" $kafka.topics.prefix $name . | quote }}
        topic: {{ print $kafka.topics.prefix . | quote }}
        lagThreshold: {{ int $scaling.lagMessages | quote }}
        offsetResetPolicy: earliest
        # Kafka 4 refuses the older protocol that the scaler speaks by default.
        version: 2.8.0
        tls: {{ if or $kafka.tls.enabled $kafka.tls.caSecret $kafka.tls.clientSecret }}enable{{ else }}disable{{ end }}
        sasl: {{ get (dict "plain" "plaintext" "scram-sha-256" "scram_sha256" "scram-sha-512" "scram_sha512") $kafka.sasl.mechanism | default "none" }}
      {{- if $secured }}
      authenticationRef: { name: {{ $release }}-kafka }
      {{- end }}
    {{- end }}
{{- else if $scaling.enabled }}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {{- include "agentdrift.metadata" (list $ $name) | nindent 2 }}
spec:
  scaleTargetRef: { apiVersion: apps/v1, kind: Deployment, name: {{ $release }}-{{ $name }} }
  minReplicas: {{ int $service.replicas }}
  maxReplicas: {{ int $scaling.maxReplicas }}
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: { type: Utilization, averageUtilization: {{ int $scaling.cpuPercent }} }
{{- end }}
{{- end }}
{{- if and .Values.keda.enabled $secured }}
---
apiVersion: keda.sh/v1alpha1
kind: TriggerAuthentication
metadata: {{- include "agentdrift.metadata" (list . "kafka") | nindent 2 }}
spec:
  secretTargetRef:
    {{- with $kafka.tls.caSecret }}
    - { parameter: ca, name: {{ quote . }}, key: {{ quote $kafka.tls.caKey }} }
    {{- end }}
    {{- with $kafka.tls.clientSecret }}
    - { parameter: cert, name: {{ quote . }}, key: {{ quote $kafka.tls.certKey }} }
    - { parameter: key, name: {{ quote . }}, key: {{ quote $kafka.tls.keyKey }} }
    {{- end }}
    {{- if $kafka.sasl.mechanism }}
    - { parameter: password, name: {{ quote $kafka.sasl.existingSecret }}, key: {{ quote $kafka.sasl.passwordKey }} }
    - { parameter: username, name: {{ $release }}-kafka-user, key: username }
---
apiVersion: v1
kind: Secret
metadata: {{- include "agentdrift.metadata" (list . "kafka-user") | nindent 2 }}
data:
  username: {{ b64enc $kafka.sasl.username | quote }}
    {{- end }}
{{- end }}
