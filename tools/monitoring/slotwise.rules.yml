# Prometheus rules for slotwise. docs/monitoring.md says what each alert asks of you.
# Where one job has clients of several clusters, give those the label `cluster`.
groups:
  - name: slotwise-client
    rules:
      - record: shard:slotwise_client_requests:rate1m
        expr: |
          sum by (job, cluster, shard, outcome) (
            rate(slotwise_client_requests_total{outcome!="cancelled"}[1m])
            * on (job, instance, cluster, node) group_left (shard) slotwise_client_node_info)

      - record: shard:slotwise_client_prompt_requests:rate1m
        expr: |
          sum by (job, cluster, shard) (
            rate(slotwise_client_request_duration_seconds_bucket{le="0.1"}[1m])
            * on (job, instance, cluster, node) group_left (shard) slotwise_client_node_info)

      # The share of commands without an answer within 100 ms. The histogram also counts those
      # that time out sooner, so the lesser of the prompt and the answered is taken.
      - record: shard:slotwise_client_missed_requests:ratio_rate1m
        expr: |
          1 - (
            sum without (outcome) (shard:slotwise_client_requests:rate1m{outcome=~"ok|server_error"})
              < shard:slotwise_client_prompt_requests:rate1m
            or shard:slotwise_client_prompt_requests:rate1m
          ) / (sum without (outcome) (shard:slotwise_client_requests:rate1m) > 0)

      - alert: SlotwiseSlowShard
        expr: |
          shard:slotwise_client_missed_requests:ratio_rate1m > 0.1
          unless on (job, cluster)
          min by (job, cluster) (shard:slotwise_client_missed_requests:ratio_rate1m) > 0.1
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "Shard {{ $labels.shard }} answers {{ $value | humanizePercentage }} of commands late or never"
          action: "Find its sick node with `slotwise top`, and fail over if that is the primary."

      - alert: SlotwiseAllShardsSlow
        expr: min by (job, cluster) (shard:slotwise_client_missed_requests:ratio_rate1m) > 0.1
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "Every shard in use answers {{ $labels.job }} late or never"
          action: "Look first at what they share: the clients' CPU, and the network."

      - alert: SlotwiseNodeUnreachable
        expr: avg by (job, cluster, node) (slotwise_client_breaker_state{state="open"}) > 0.5
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "Most clients of {{ $labels.job }} have given up on {{ $labels.node }}"
          action: "Run `slotwise doctor` from where the clients run."

      - alert: SlotwiseUnroutedCommands
        expr: sum by (job, cluster) (rate(slotwise_client_unrouted_requests_total[1m])) > 0
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "Commands of {{ $labels.job }} fail before a node is chosen"
          action: "Run `slotwise doctor`. If every slot is served, read the errors that the clients get."

  - name: slotwise-server
    rules:
      # Any target that was a slotwise-server in the last day, whatever its job is called.
      - alert: SlotwiseServerDown
        expr: up == 0 and on (job, instance) last_over_time(slotwise_server_uptime_seconds[1d])
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} cannot be scraped"
          action: "Start it again. `slotwise cluster status` shows what its shard has left."

      - alert: SlotwiseStoreFailed
        expr: slotwise_server_state{state="failed"} == 1
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} cannot write to its device"
          action: "Its log has the cause. Repair or replace the device, and restart it."

      - alert: SlotwisePrimaryTakesNoWrites
        expr: |
          slotwise_server_takes_writes == 0
          and on (job, instance) slotwise_server_role{role="primary"} == 1
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "The primary {{ $labels.instance }} takes no writes"
          action: "Its /readyz gives the reason."

      # A store that evicts is meant to be full.
      - alert: SlotwiseStoreNearlyFull
        expr: |
          slotwise_server_store_live_bytes / slotwise_server_store_limit_bytes > 0.85
          unless increase(slotwise_server_evicted_keys_total[1h]) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "The store of {{ $labels.instance }} is {{ $value | humanizePercentage }} full"
          action: "Raise --capacity, or add a shard and rebalance."

      - alert: SlotwiseUnreadableRecords
        expr: increase(slotwise_server_unreadable_records_total[15m]) > 0
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} has met records that it cannot read"
          action: "Fail over if it is a primary, stop it, and run `slotwise-server --check`."

      - alert: SlotwiseReplicaOutOfSync
        expr: |
          slotwise_server_replication_in_sync == 0
          and on (job, instance) slotwise_server_role{role="primary"} == 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "The replica {{ $labels.peer }} is out of sync"
          action: "See master_link_problem in its INFO. A full sync of a large store may just be slow."

      - alert: SlotwiseEtcdUnreachable
        expr: slotwise_server_meta_reachable == 0
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} cannot use etcd, and so can take part in no failover"
          action: "See meta_problem in its INFO."

      - alert: SlotwiseTopologyFileRefused
        expr: slotwise_server_topology_file_refused == 1
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} has refused its topology file"
          action: "Its log has the cause. Correct the file before the node next starts."

      - alert: SlotwiseClientsNearLimit
        expr: slotwise_server_clients / slotwise_server_max_clients > 0.9
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} has {{ $value | humanizePercentage }} of the connections that it allows"
          action: "Raise max-clients with CONFIG SET, or find the leak with CLIENT LIST."
