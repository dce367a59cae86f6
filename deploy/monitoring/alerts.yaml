# Prometheus alerts. docs/monitoring.md says what to do about each.
groups:
  - name: paddock-process
    rules:
      - alert: PaddockDown
        # A pod that is pending or gone is no target, so its job has no `up` at all.
        expr: max by (job) (up{job=~"paddock.*"} or 0 * last_over_time(up{job=~"paddock.*"}[6h])) == 0
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: "No replica of {{ $labels.job }} answers."
          runbook: docs/monitoring.md#paddockdown
      - alert: PaddockCallsFailing
        expr: |
          sum by (job) (rate(rpc_server_call_duration_seconds_count{error_type=~"INTERNAL|UNAVAILABLE",rpc_method!~".*/Watch.*"}[5m]))
            / sum by (job) (rate(rpc_server_call_duration_seconds_count[5m])) > 0.05
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "Over 5% of the calls to {{ $labels.job }} fail by its own fault."
          runbook: docs/monitoring.md#paddockcallsfailing
      - alert: PaddockOverloaded
        expr: sum by (job, limit) (rate(paddock_calls_shed_total[5m])) > 0
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.job }} sheds calls at its limit on {{ $labels.limit }}."
          runbook: docs/monitoring.md#paddockoverloaded
      - alert: PaddockCredentialsNotReloaded
        expr: max by (job, file) (paddock_credentials_reload_failing) == 1
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.job }} refuses its new {{ $labels.file }} file."
          runbook: docs/monitoring.md#paddockcredentialsnotreloaded
      - alert: PaddockCertificateExpiring
        expr: min by (job, certificate) (paddock_tls_certificate_expiry_timestamp_seconds) - time() < 14 * 86400
        for: 1h
        labels: { severity: warning }
        annotations:
          summary: "The {{ $labels.certificate }} certificate of {{ $labels.job }} expires within 14 days."
          runbook: docs/monitoring.md#paddockcertificateexpiring
      - alert: PaddockLinkDown
        expr: max by (job, service, neighbour) (paddock_link_up) == 0
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.service }} cannot call {{ $labels.neighbour }}."
          runbook: docs/monitoring.md#paddocklinkdown
  - name: paddock-store
    rules:
      - alert: PaddockCommitsFailing
        expr: sum by (job, service) (rate(paddock_store_commit_failures_total[2m])) > 0
        for: 3m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.service }} cannot write to its store."
          runbook: docs/monitoring.md#paddockcommitsfailing
      - alert: PaddockNoLeader
        expr: max by (job, service) (paddock_store_leader) == 0
        for: 3m
        labels: { severity: critical }
        annotations:
          summary: "No replica of {{ $labels.service }} leads."
          runbook: docs/monitoring.md#paddocknoleader
      - alert: PaddockStillRecovering
        expr: max by (job, service) (paddock_store_recovering) == 1
        for: 30m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.service }} has not finished recovering from a restore."
          runbook: docs/monitoring.md#paddockstillrecovering
      - alert: PaddockEventsBacklog
        expr: max by (job, service) (min_over_time(paddock_events_unpublished[5m])) > 100
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "Events of {{ $labels.service }} are not reaching NATS."
          runbook: docs/monitoring.md#paddockeventsbacklog
  - name: paddock-leasing
    rules:
      - alert: PaddockLeasingConfigRefused
        expr: max by (job) (paddock_leasing_config_refused) == 1
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "Leasing refuses its new config."
          runbook: docs/monitoring.md#paddockleasingconfigrefused
      - alert: PaddockLeaseWaitingLong
        expr: max by (job, type) (paddock_leasing_oldest_wait_seconds) > 3600
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "A request for {{ $labels.type }} has waited for over an hour."
          runbook: docs/monitoring.md#paddockleasewaitinglong
      - alert: PaddockResourcesQuarantined
        expr: max by (job, type) (paddock_leasing_quarantined) > 0
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: "Resources of {{ $labels.type }} are in quarantine."
          runbook: docs/monitoring.md#paddockresourcesquarantined
  - name: paddock-maintenance
    rules:
      - alert: PaddockMaintenanceConfigRefused
        expr: max by (job) (paddock_maintenance_config_refused) == 1
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "Maintenance refuses its new config."
          runbook: docs/monitoring.md#paddockmaintenanceconfigrefused
      - alert: PaddockNodesFailingTogether
        expr: max by (job) (paddock_maintenance_mass_failure) == 1
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: "Many nodes are failing at once, so maintenance has stopped."
          runbook: docs/monitoring.md#paddocknodesfailingtogether
      - alert: PaddockNodeOutLong
        expr: time() - min by (job) (paddock_maintenance_oldest_slot_timestamp_seconds) > 6 * 3600
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "A node has been out of service for over six hours."
          runbook: docs/monitoring.md#paddocknodeoutlong
      - alert: PaddockClusterViewStale
        expr: |
          min by (job) (paddock_maintenance_cluster_synced) == 0
            or min by (job) (paddock_capacity_cluster_synced) == 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.job }} has lost its watch on the cluster."
          runbook: docs/monitoring.md#paddockclusterviewstale
  - name: paddock-capacity
    rules:
      - alert: PaddockPoolTooSmall
        expr: |
          max by (job, pool) (paddock_capacity_pool_needed_size)
            > max by (job, pool) (paddock_capacity_pool_max_size)
        for: 30m
        labels: { severity: warning }
        annotations:
          summary: "Pool {{ $labels.pool }} needs more than its rules allow."
          runbook: docs/monitoring.md#paddockpooltoosmall
      - alert: PaddockPoolNotGrowing
        expr: |
          max by (job, pool) (paddock_capacity_pool_not_provisioned) > 0
            or max by (job, pool) (paddock_capacity_pool_target_failed) == 1
        for: 30m
        labels: { severity: warning }
        annotations:
          summary: "Pool {{ $labels.pool }} does not get the nodes that it asks for."
          runbook: docs/monitoring.md#paddockpoolnotgrowing
  - name: paddock-graph
    rules:
      - alert: PaddockRunQueuedLong
        expr: max by (job) (paddock_graph_oldest_queued_seconds) > 1800
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "A graph run has been queued for over half an hour."
          runbook: docs/monitoring.md#paddockrunqueuedlong
  - name: paddock-quota
    rules:
      - alert: PaddockQuotaRefusingAll
        expr: max by (job) (paddock_quota_cluster_synced) == 0
        for: 3m
        labels: { severity: critical }
        annotations:
          summary: "Quota is not synced, so growth under every quota is refused."
          runbook: docs/monitoring.md#paddockquotarefusingall
      - alert: PaddockQuotaNearlyFull
        expr: max by (job, namespace, quota, resource) (paddock_quota_used / (paddock_quota_hard > 0)) > 0.9
        for: 30m
        labels: { severity: info }
        annotations:
          summary: "{{ $labels.namespace }} uses over 90% of its {{ $labels.resource }}."
          runbook: docs/monitoring.md#paddockquotanearlyfull
