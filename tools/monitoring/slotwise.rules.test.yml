# promtool test rules slotwise.rules.test.yml
# Each test lists all that fires, so a healthy neighbour that raised an alert would fail it too.
rule_files: [slotwise.rules.yml]
evaluation_interval: 30s

tests:
  - name: late and refused commands name their shards, and one that is idle or sound is not named
    interval: 30s
    input_series:
      - {series: 'slotwise_client_node_info{job="app",node="a",shard="0"}', values: 1x10}
      - {series: 'slotwise_client_requests_total{job="app",node="a",outcome="ok"}', values: 0+50x10}
      - {series: 'slotwise_client_requests_total{job="app",node="a",outcome="server_error"}', values: 0+50x10}
      - {series: 'slotwise_client_requests_total{job="app",node="a",outcome="cancelled"}', values: 0+50x10}
      - {series: 'slotwise_client_request_duration_seconds_bucket{job="app",node="a",le="0.1"}', values: 0+95x10}
      - {series: 'slotwise_client_node_info{job="app",node="b",shard="1"}', values: 1x10}
      - {series: 'slotwise_client_requests_total{job="app",node="b",outcome="ok"}', values: 0+100x10}
      - {series: 'slotwise_client_request_duration_seconds_bucket{job="app",node="b",le="0.1"}', values: 0+50x10}
      - {series: 'slotwise_client_node_info{job="app",node="c",shard="2"}', values: 1x10}
      - {series: 'slotwise_client_requests_total{job="app",node="c",outcome="ok"}', values: 0x10}
      - {series: 'slotwise_client_requests_total{job="app",node="c",outcome="refused"}', values: 0+100x10}
      - {series: 'slotwise_client_request_duration_seconds_bucket{job="app",node="c",le="0.1"}', values: 0x10}
      - {series: 'slotwise_client_node_info{job="app",node="d",shard="3"}', values: 1x10}
      - {series: 'slotwise_client_requests_total{job="app",node="d",outcome="ok"}', values: 0x10}
      - {series: 'slotwise_client_request_duration_seconds_bucket{job="app",node="d",le="0.1"}', values: 0x10}
    alert_rule_test:
      - {alertname: SlotwiseSlowShard, eval_time: 1m}
      - {alertname: SlotwiseAllShardsSlow, eval_time: 3m}
      - alertname: SlotwiseSlowShard
        eval_time: 3m
        exp_alerts:
          - exp_labels: {job: app, shard: "1", severity: critical}
            exp_annotations:
              summary: Shard 1 answers 50% of commands late or never
              action: &fail_over Find its sick node with `slotwise top`, and fail over if that is the primary.
          - exp_labels: {job: app, shard: "2", severity: critical}
            exp_annotations:
              summary: Shard 2 answers 100% of commands late or never
              action: *fail_over

  - name: where all shards time out, however early, none is blamed
    interval: 30s
    input_series:
      - {series: 'slotwise_client_node_info{job="app",node="a",shard="0"}', values: 1x10}
      - {series: 'slotwise_client_requests_total{job="app",node="a",outcome="ok"}', values: 0+50x10}
      - {series: 'slotwise_client_requests_total{job="app",node="a",outcome="timeout"}', values: 0+50x10}
      - {series: 'slotwise_client_request_duration_seconds_bucket{job="app",node="a",le="0.1"}', values: 0+100x10}
      - {series: 'slotwise_client_node_info{job="app",node="b",shard="1"}', values: 1x10}
      - {series: 'slotwise_client_requests_total{job="app",node="b",outcome="ok"}', values: 0+100x10}
      - {series: 'slotwise_client_request_duration_seconds_bucket{job="app",node="b",le="0.1"}', values: 0x10}
    promql_expr_test:
      - expr: &firing group without (alertstate, severity, state) (ALERTS{alertstate="firing"})
        eval_time: 3m
        exp_samples:
          - {labels: '{alertname="SlotwiseAllShardsSlow",job="app"}', value: 1}

  - name: nodes that most clients cannot reach, and commands that find none
    interval: 30s
    input_series:
      - {series: 'slotwise_client_breaker_state{job="app",instance="1",node="a",state="open"}', values: 1x10}
      - {series: 'slotwise_client_breaker_state{job="app",instance="2",node="a",state="open"}', values: 1x10}
      - {series: 'slotwise_client_breaker_state{job="app",instance="1",node="b",state="open"}', values: 1x10}
      - {series: 'slotwise_client_breaker_state{job="app",instance="2",node="b",state="open"}', values: 0x10}
      - {series: 'slotwise_client_unrouted_requests_total{job="app"}', values: 0+1x10}
      - {series: 'slotwise_client_unrouted_requests_total{job="once"}', values: 0 1x9}
    promql_expr_test:
      - expr: *firing
        eval_time: 4m
        exp_samples:
          - {labels: '{alertname="SlotwiseNodeUnreachable",job="app",node="a"}', value: 1}
          - {labels: '{alertname="SlotwiseUnroutedCommands",job="app"}', value: 1}

  - name: each server alert names the sick node and no other
    interval: 1m
    input_series:
      - {series: 'up{instance="sick"}', values: 1 0x14}
      - {series: 'up{instance="sound"}', values: 1x15}
      - {series: 'up{instance="stranger"}', values: 0x15}
      - {series: 'slotwise_server_uptime_seconds{instance="sick"}', values: 5 stale}
      - {series: 'slotwise_server_uptime_seconds{instance="sound"}', values: 5+60x15}
      - {series: 'slotwise_server_state{instance="sick",state="failed"}', values: 1x15}
      - {series: 'slotwise_server_state{instance="sound",state="failed"}', values: 0x15}
      - {series: 'slotwise_server_role{instance="sick",role="primary"}', values: 1x15}
      - {series: 'slotwise_server_role{instance="replica",role="primary"}', values: 0x15}
      - {series: 'slotwise_server_takes_writes{instance="sick"}', values: 0x15}
      - {series: 'slotwise_server_takes_writes{instance="replica"}', values: 0x15}
      - {series: 'slotwise_server_replication_in_sync{instance="sick",peer="behind"}', values: 0x15}
      - {series: 'slotwise_server_replication_in_sync{instance="sick",peer="level"}', values: 1x15}
      - {series: 'slotwise_server_replication_in_sync{instance="replica",peer="sick"}', values: 0x15}
      - {series: 'slotwise_server_store_live_bytes{instance="sick"}', values: 90x15}
      - {series: 'slotwise_server_store_limit_bytes{instance="sick"}', values: 100x15}
      - {series: 'slotwise_server_store_live_bytes{instance="sound"}', values: 80x15}
      - {series: 'slotwise_server_store_limit_bytes{instance="sound"}', values: 100x15}
      - {series: 'slotwise_server_store_live_bytes{instance="cache"}', values: 99x15}
      - {series: 'slotwise_server_store_limit_bytes{instance="cache"}', values: 100x15}
      - {series: 'slotwise_server_evicted_keys_total{instance="cache"}', values: 0+5x15}
      - {series: 'slotwise_server_unreadable_records_total{instance="sick"}', values: 0x5 1x9}
      - {series: 'slotwise_server_unreadable_records_total{instance="sound"}', values: 1x15}
      - {series: 'slotwise_server_meta_reachable{instance="sick"}', values: 0x15}
      - {series: 'slotwise_server_meta_reachable{instance="sound"}', values: 1x15}
      - {series: 'slotwise_server_topology_file_refused{instance="sick"}', values: 1x15}
      - {series: 'slotwise_server_topology_file_refused{instance="sound"}', values: 0x15}
      - {series: 'slotwise_server_clients{instance="sick"}', values: 95x15}
      - {series: 'slotwise_server_max_clients{instance="sick"}', values: 100x15}
      - {series: 'slotwise_server_clients{instance="sound"}', values: 85x15}
      - {series: 'slotwise_server_max_clients{instance="sound"}', values: 100x15}
    promql_expr_test:
      - expr: *firing
        eval_time: 12m
        exp_samples:
          - {labels: '{alertname="SlotwiseServerDown",instance="sick"}', value: 1}
          - {labels: '{alertname="SlotwiseStoreFailed",instance="sick"}', value: 1}
          - {labels: '{alertname="SlotwisePrimaryTakesNoWrites",instance="sick"}', value: 1}
          - {labels: '{alertname="SlotwiseStoreNearlyFull",instance="sick"}', value: 1}
          - {labels: '{alertname="SlotwiseUnreadableRecords",instance="sick"}', value: 1}
          - {labels: '{alertname="SlotwiseReplicaOutOfSync",instance="sick",peer="behind"}', value: 1}
          - {labels: '{alertname="SlotwiseEtcdUnreachable",instance="sick"}', value: 1}
          - {labels: '{alertname="SlotwiseTopologyFileRefused",instance="sick"}', value: 1}
          - {labels: '{alertname="SlotwiseClientsNearLimit",instance="sick"}', value: 1}
