{{- if not .Values.keys.existingSecret }}
{{- $name := print (include "agentdrift.name" .) "-keys" }}
{{- $kept := (lookup "v1" "Secret" .Release.Namespace $name).data }}
{{- if and .Release.IsUpgrade (not $kept) }}
{{- fail (printf "The Secret %s is missing, and a new encryption key could not open the data. Restore it, or set keys.existingSecret." $name) }}
{{- end }}
apiVersion: v1
kind: Secret
metadata:
  {{- include "agentdrift.metadata" (list . "keys") | nindent 2 }}
  annotations:
    helm.sh/resource-policy: keep
# A tool that renders the chart without seeing the cluster would make new keys each time. This has them refused.
immutable: true
data:
  {{- range list "admin-key" "encryption-keys" }}
  {{ . }}: {{ get ($kept | default dict) . | default (randAlphaNum 48 | b64enc) | quote }}
  {{- end }}
{{- end }}
