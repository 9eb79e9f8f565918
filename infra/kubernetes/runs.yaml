apiVersion: v1
kind: ConfigMap
metadata:
  name: fonds
data:
  fonds.toml: |
    [[sources]]
    path = "s3://fonds/sources/inventories"

    [[sources]]
    path = "s3://fonds/sources/census"
    form = "auto"
---
apiVersion: batch/v1
kind: CronJob
metadata:
  name: fonds-run
spec:
  schedule: "0 2 * * *"
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      backoffLimit: 3
      podFailurePolicy:  # 1 means that some files failed, which trying again at once will not mend
        rules: [{action: FailJob, onExitCodes: {operator: In, values: [1]}}]
      template:
        spec:
          restartPolicy: Never
          terminationGracePeriodSeconds: 60
          automountServiceAccountToken: false
          securityContext: {runAsNonRoot: true, runAsUser: 1000, fsGroup: 1000}
          containers:
            - name: run
              image: fonds
              args: [fonds, run, --scheduler, "tls://fonds-scheduler:8786"]
              envFrom: [{secretRef: {name: fonds-lake}}]
              resources:
                requests: {cpu: "1", memory: 4Gi}
              volumeMounts:
                - {name: tls, mountPath: /etc/fonds/tls, readOnly: true}
                - {name: settings, mountPath: /srv/fonds, readOnly: true}
          volumes:
            - {name: tls, secret: {secretName: fonds-tls, defaultMode: 288}}
            - {name: settings, configMap: {name: fonds}}
