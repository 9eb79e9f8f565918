# Needs the Dask operator, and the secrets fonds-tls and fonds-lake: see docs/deploying.md.
apiVersion: kubernetes.dask.org/v1
kind: DaskCluster
metadata:
  name: fonds
spec:
  scheduler:
    spec:
      automountServiceAccountToken: false
      securityContext: &user {runAsNonRoot: true, runAsUser: 1000, fsGroup: 1000}
      containers:
        - name: scheduler
          image: fonds
          args: [dask, scheduler, --host, 0.0.0.0, --port, "8786", --protocol, tls, --no-dashboard, --dashboard-address, "127.0.0.1:0"]
          ports: [{name: tcp-comm, containerPort: 8786, protocol: TCP}]
          resources:
            requests: {cpu: 500m, memory: 1Gi}
          volumeMounts: &mounts [{name: tls, mountPath: /etc/fonds/tls, readOnly: true}]
      volumes: &volumes [{name: tls, secret: {secretName: fonds-tls, defaultMode: 288}}]
    service:
      type: ClusterIP
      selector: {dask.org/cluster-name: fonds, dask.org/component: scheduler}
      ports: [{name: tcp-comm, protocol: TCP, port: 8786, targetPort: tcp-comm}]
  worker:
    replicas: 4
    spec:
      automountServiceAccountToken: false
      securityContext: *user
      containers:
        - name: worker
          image: fonds
          # The address that the operator would give is not a TLS one.
          args: [dask, worker, "tls://fonds-scheduler:8786", --nthreads, "1", --nworkers, "2", --no-dashboard, --dashboard-address, "127.0.0.1:0"]
          envFrom: [{secretRef: {name: fonds-lake}}]
          resources:
            requests: {cpu: "2", memory: 6Gi}
            limits: {cpu: "2", memory: 6Gi}
          volumeMounts: *mounts
      volumes: *volumes
