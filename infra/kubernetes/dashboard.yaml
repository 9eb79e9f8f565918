apiVersion: apps/v1
kind: Deployment
metadata:
  name: fonds-dashboard
spec:
  selector:
    matchLabels: {app: fonds-dashboard}
  template:
    metadata:
      labels: {app: fonds-dashboard}
    spec:
      automountServiceAccountToken: false
      securityContext: {runAsNonRoot: true, runAsUser: 1000}
      containers:
        - name: dashboard
          image: fonds
          args: [fonds, dashboard, --host, 0.0.0.0, --port, "8501", --no-browser]
          envFrom: [{secretRef: {name: fonds-lake}}]
          readinessProbe:
            httpGet: {path: /_stcore/health, port: 8501}
          resources:
            requests: {cpu: "1", memory: 2Gi}
---
apiVersion: v1
kind: Service
metadata:
  name: fonds-dashboard
spec:
  selector: {app: fonds-dashboard}
  ports: [{name: http, port: 8501}]
