{{- define "agentdrift.name" -}}
{{ contains "agentdrift" .Release.Name | ternary .Release.Name (print .Release.Name "-agentdrift") | trunc 48 | trimSuffix "-" }}
{{- end }}

{{- define "agentdrift.selector" -}}
app.kubernetes.io/name: agentdrift
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "agentdrift.labels" -}}
{{ include "agentdrift.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{/* Takes the root and a component's name. */}}
{{- define "agentdrift.metadata" -}}
{{- $ := first . -}}
name: {{ include "agentdrift.name" $ }}-{{ last . }}
namespace: {{ $.Release.Namespace | quote }}
labels:
  {{- include "agentdrift.labels" $ | nindent 2 }}
  app.kubernetes.io/component: {{ last . }}
{{- end }}

{{/* Takes the root and a component's name. */}}
{{- define "agentdrift.componentSelector" -}}
{{ include "agentdrift.selector" (first .) }}
app.kubernetes.io/component: {{ last . }}
{{- end }}

{{/* Each service's values over the defaults, as YAML. */}}
{{- define "agentdrift.services" -}}
{{- range $name, $own := .Values.services }}
{{ $name }}: {{ mergeOverwrite (deepCopy $.Values.defaults) $own | toJson }}
{{- end }}
{{- end }}

{{/* The topics that each service reads. */}}
{{- define "agentdrift.subscriptions" -}}
fingerprinter: [traces.raw, traces.otlp]
detector: [fingerprints]
alerter: [drift.verdicts]
{{- end }}
