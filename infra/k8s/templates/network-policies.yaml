{{- $policy := .Values.networkPolicy }}
{{- if $policy.enabled }}
{{- $gateway := dict "podSelector" (dict "matchLabels" (include "agentdrift.componentSelector" (list . "api-gateway") | fromYaml)) }}
{{- range $name := append (keys .Values.services | sortAlpha) "migrate" }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {{- include "agentdrift.metadata" (list $ $name) | nindent 2 }}
spec:
  podSelector:
    matchLabels: {{- include "agentdrift.componentSelector" (list $ $name) | nindent 6 }}
  policyTypes: [Ingress{{ if $policy.serversEgress }}, Egress{{ end }}]
  ingress:
    {{- with $policy.metricsFrom }}
    - ports: [{ port: metrics }]
      from: {{ toJson . }}
    {{- end }}
    {{- if has $name (list "ingest" "api-gateway") }}
    - ports: [{ port: http }]
      {{- with $policy.clientsFrom }}
      from: {{ append . $gateway | toJson }}
      {{- end }}
    {{- end }}
  {{- with $policy.serversEgress }}
  egress:
    - ports: [{ port: 53, protocol: UDP }, { port: 53, protocol: TCP }]
    {{- toYaml . | nindent 4 }}
    {{- if eq $name "api-gateway" }}
    - ports: [{ port: 8000 }]
      to:
        - podSelector:
            matchLabels: {{- include "agentdrift.componentSelector" (list $ "ingest") | nindent 14 }}
    {{- end }}
    {{- if and $policy.outsideEgress (has $name (list "alerter" "replay" "api-gateway")) }}
    {{- toYaml $policy.outsideEgress | nindent 4 }}
    {{- end }}
  {{- end }}
{{- end }}
{{- end }}
