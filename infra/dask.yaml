# Dask's settings for a scheduler and workers that serve fonds. Dask reads /etc/dask, or the file in DASK_CONFIG.
distributed:
  comm:
    require-encryption: true
    default-scheme: tls
    tls:
      ca-file: &pem /etc/fonds/tls/dask.pem
      scheduler: {cert: *pem}
      worker: {cert: *pem}
      client: {cert: *pem}
  scheduler:
    allowed-failures: 0  # fonds tries again itself, file by file
    worker-ttl: null  # a long computation must not pass for a death
    http: {routes: []}  # these pages would be served to anyone
  worker:
    http: {routes: []}
    profile: {enabled: false}
    memory: {pause: false, monitor-interval: 1s}
  admin:
    tick: {interval: 500ms}
    system-monitor: {interval: 5s}
  nanny:
    pre-spawn-environ:  # a worker is one core
      OMP_NUM_THREADS: "1"
      MKL_NUM_THREADS: "1"
      OPENBLAS_NUM_THREADS: "1"
      OPENCV_FOR_THREADS_NUM: "1"
      RAYON_NUM_THREADS: "1"
      MALLOC_TRIM_THRESHOLD_: "134217728"
      MALLOC_MMAP_THRESHOLD_: "33554432"
      ARROW_DEFAULT_MEMORY_POOL: system
