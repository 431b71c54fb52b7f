{{- define "agentdrift.certificates" -}}
{{- $tls := .Values.kafka.tls }}
{{- with $tls.caSecret }}
- secret: { name: {{ quote . }}, items: [{ key: {{ quote $tls.caKey }}, path: kafka-ca.crt }] }
{{- end }}
{{- with $tls.clientSecret }}
- secret:
    name: {{ quote . }}
    items:
      - { key: {{ quote $tls.certKey }}, path: kafka-client.crt }
      - { key: {{ quote $tls.keyKey }}, path: kafka-client.key }
{{- end }}
{{- with .Values.database.caSecret }}
- secret: { name: {{ quote . }}, items: [{ key: {{ quote $.Values.database.caKey }}, path: database-ca.crt }] }
{{- end }}
{{- with .Values.caBundle.configMap }}
- configMap: { name: {{ quote . }}, items: [{ key: {{ quote $.Values.caBundle.key }}, path: bundle.crt }] }
{{- end }}
{{- end }}

{{/* What every pod's spec has. Takes the root and a service's values. */}}
{{- define "agentdrift.pod" -}}
{{- $ := first . -}}
automountServiceAccountToken: false
{{- /* A Service named `agentdrift` would set AGENTDRIFT_PORT to a URL. */}}
enableServiceLinks: false
securityContext:
  runAsNonRoot: true
  seccompProfile: { type: RuntimeDefault }
  {{- with $.Values.runAsUser }}
  runAsUser: {{ int . }}
  {{- end }}
  {{- with $.Values.runAsGroup }}
  runAsGroup: {{ int . }}
  {{- end }}
{{- with $.Values.image.pullSecrets }}
imagePullSecrets:
  {{- range . }}
  - name: {{ quote . }}
  {{- end }}
{{- end }}
{{- range $field, $value := pick (last .) "nodeSelector" "tolerations" "affinity" "priorityClassName" "serviceAccountName" }}
{{- with $value }}
{{ $field }}: {{ toJson . }}
{{- end }}
{{- end }}
{{- with include "agentdrift.certificates" $ }}
volumes:
  - name: certificates
    projected:
      sources: {{- . | trim | nindent 8 }}
{{- end }}
{{- end }}

{{/* What every container has. Takes the root and a service's values. */}}
{{- define "agentdrift.container" -}}
{{- $ := first . -}}
image: "{{ required "image.repository is required" $.Values.image.repository }}:{{ $.Values.image.tag | default $.Chart.AppVersion }}"
imagePullPolicy: {{ $.Values.image.pullPolicy }}
resources: {{ toJson (last .).resources }}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: { drop: [ALL] }
{{- if include "agentdrift.certificates" $ }}
volumeMounts: [{ name: certificates, mountPath: /certificates, readOnly: true }]
{{- end }}
{{- end }}
