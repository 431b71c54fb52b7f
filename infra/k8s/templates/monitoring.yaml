{{- if .Values.monitoring.enabled }}
{{- $metadata := include "agentdrift.metadata" (list . "monitoring") | fromYaml }}
{{- $_ := mergeOverwrite $metadata.labels .Values.monitoring.labels }}
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata: {{ toJson $metadata }}
spec:
  selector:
    matchLabels: {{- include "agentdrift.selector" . | nindent 6 }}
  jobLabel: app.kubernetes.io/name
  podMetricsEndpoints: [{ port: metrics }]
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata: {{ toJson $metadata }}
spec: {{ .Files.Get "monitoring/alerts.yaml" | fromYaml | toJson }}
---
apiVersion: v1
kind: ConfigMap
{{- $_ = set $metadata.labels "grafana_dashboard" "1" }}
metadata: {{ toJson $metadata }}
data:
  agentdrift.json: {{ .Files.Get "monitoring/dashboard.json" | toJson }}
{{- end }}
