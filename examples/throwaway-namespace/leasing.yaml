resources:
  - type: namespace
    max-count: 20
    paddock:
      ttl: 1h
      setup:
        manifests: bundle
        service-account: paddock-steps/namespace-maker
        timeout: 2m
