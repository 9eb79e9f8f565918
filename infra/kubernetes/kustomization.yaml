apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [cluster.yaml, runs.yaml, dashboard.yaml]
images:
  - name: fonds
    newName: registry.example.org/fonds  # where you pushed the image
    newTag: 0.1.0
