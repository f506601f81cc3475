# promtool test rules config/alerts.test.yml
rule_files: [alerts.yml]
evaluation_interval: 1m

tests:
  - name: one node down is a warning, and all of them is critical
    interval: 1m
    input_series:
      - series: up{job="seatwatch", instance="a"}
        values: 1 0x9
      - series: up{job="seatwatch", instance="b"}
        values: 1x4 0x5
    alert_rule_test:
      - { eval_time: 1m, alertname: SeatwatchNodeDown, exp_alerts: [] }
      - eval_time: 3m
        alertname: SeatwatchNodeDown
        exp_alerts:
          - exp_labels: { severity: warning, job: seatwatch, instance: a }
            exp_annotations:
              summary: a cannot be scraped
      - { eval_time: 3m, alertname: SeatwatchAllNodesDown, exp_alerts: [] }
      - eval_time: 7m
        alertname: SeatwatchAllNodesDown
        exp_alerts:
          - exp_labels: { severity: critical }
            exp_annotations:
              summary: No node can be scraped

  - name: the database is more urgent than the other services
    interval: 1m
    input_series:
      - series: seatwatch_service_up{instance="a", service="sql"}
        values: 0x5
      - series: seatwatch_service_up{instance="a", service="redis"}
        values: 0x5
    alert_rule_test:
      - eval_time: 1m
        alertname: SeatwatchDatabaseDown
        exp_alerts:
          - exp_labels: { severity: critical, instance: a, service: sql }
            exp_annotations:
              summary: a cannot reach the database
      - { eval_time: 1m, alertname: SeatwatchServiceDown, exp_alerts: [] }
      - eval_time: 3m
        alertname: SeatwatchServiceDown
        exp_alerts:
          - exp_labels: { severity: warning, instance: a, service: redis }
            exp_annotations:
              summary: a cannot reach redis

  - name: a cluster needs a leader
    interval: 1m
    input_series:
      - series: seatwatch_leader{instance="a"}
        values: 1 1 1 0x5
      - series: seatwatch_leader{instance="b"}
        values: 0x8
    alert_rule_test:
      - { eval_time: 2m, alertname: SeatwatchNoLeader, exp_alerts: [] }
      - eval_time: 5m
        alertname: SeatwatchNoLeader
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations:
              summary: The cluster has no leader, so shards are not rebalanced

  - name: a take-over is told for ten minutes
    interval: 1m
    input_series:
      - series: seatwatch_take_overs_total{instance="a"}
        values: 0 0 43x15
      - series: seatwatch_take_overs_total{instance="b"}
        values: 0x17
    alert_rule_test:
      - { eval_time: 1m, alertname: SeatwatchTakeOver, exp_alerts: [] }
      - eval_time: 3m
        alertname: SeatwatchTakeOver
        exp_alerts:
          - exp_labels: { severity: warning, instance: a }
            exp_annotations:
              summary: a has taken shards over as a standby
      - { eval_time: 15m, alertname: SeatwatchTakeOver, exp_alerts: [] }

  - name: stale routes are summed, once they last
    interval: 1m
    input_series:
      - series: seatwatch_stale_routes{instance="a"}
        values: 4 0 2x5
      - series: seatwatch_stale_routes{instance="b"}
        values: 0 0 1x5
    alert_rule_test:
      - { eval_time: 2m, alertname: SeatwatchStaleRoutes, exp_alerts: [] }
      - eval_time: 5m
        alertname: SeatwatchStaleRoutes
        exp_alerts:
          - exp_labels: { severity: critical }
            exp_annotations:
              summary: 3 routes have had no good poll for three periods

  - name: one refusal is told, and then forgotten
    interval: 1m
    input_series:
      - series: seatwatch_polls_total{outcome="refused"}
        values: 0 0 1x20
    alert_rule_test:
      - { eval_time: 1m, alertname: SeatwatchRailwayRefuses, exp_alerts: [] }
      - eval_time: 3m
        alertname: SeatwatchRailwayRefuses
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations:
              summary: The railway has refused polls in the last 10 minutes
      - { eval_time: 15m, alertname: SeatwatchRailwayRefuses, exp_alerts: [] }

  - name: failed polls count as a share
    interval: 1m
    input_series:
      - series: seatwatch_polls_total{outcome="ok"}
        values: 0+60x30
      - series: seatwatch_polls_total{outcome="failed"}
        values: 0+1x10 30+20x19
    alert_rule_test:
      - { eval_time: 10m, alertname: SeatwatchPollsFailing, exp_alerts: [] }
      - eval_time: 25m
        alertname: SeatwatchPollsFailing
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations:
              summary: 25% of polls fail

  - name: only the late node is named
    interval: 1m
    input_series:
      - series: seatwatch_poll_lateness_seconds_bucket{instance="a", le="5"}
        values: 0+90x20
      - series: seatwatch_poll_lateness_seconds_bucket{instance="a", le="15"}
        values: 0+100x20
      - series: seatwatch_poll_lateness_seconds_bucket{instance="a", le="+Inf"}
        values: 0+100x20
      - series: seatwatch_poll_lateness_seconds_bucket{instance="b", le="5"}
        values: 0+100x20
      - series: seatwatch_poll_lateness_seconds_bucket{instance="b", le="+Inf"}
        values: 0+100x20
    alert_rule_test:
      - eval_time: 15m
        alertname: SeatwatchPollsLate
        exp_alerts:
          - exp_labels: { severity: warning, instance: a }
            exp_annotations:
              summary: Over 1% of the polls of a leave more than 5 s late

  - name: the look-up pool is no part of monitoring's budget
    interval: 1m
    input_series:
      - series: seatwatch_required_rate
        values: 30x40
      - series: seatwatch_budget_rate{pool="grab"}
        values: 10x40
      - series: seatwatch_budget_rate{pool="query"}
        values: 100x40
    alert_rule_test:
      - eval_time: 35m
        alertname: SeatwatchBudgetShort
        exp_alerts:
          - exp_labels: { severity: info }
            exp_annotations:
              summary: The set periods need 3 times railway.grab.rate

  - name: a circuit open on two nodes is one alert
    interval: 1m
    input_series:
      - series: seatwatch_circuit_open{instance="a", supplier="east"}
        values: 1x5
      - series: seatwatch_circuit_open{instance="b", supplier="east"}
        values: 1x5
      - series: seatwatch_circuit_open{instance="a", supplier="west"}
        values: 0x5
    alert_rule_test:
      - eval_time: 2m
        alertname: SeatwatchCircuitOpen
        exp_alerts:
          - exp_labels: { severity: critical, supplier: east }
            exp_annotations:
              summary: Supplier east does not answer, and gets no new holds

  - name: the first account refusal is told, and so is a later one
    interval: 1m
    input_series:
      - series: seatwatch_holds_total{supplier="east", outcome="account"}
        values: 0 0 1x20 2x5
      - series: seatwatch_holds_total{supplier="west", outcome="sold_out"}
        values: 0+5x30
    alert_rule_test:
      - eval_time: 3m
        alertname: SeatwatchAccountRefused
        exp_alerts:
          - exp_labels: { severity: critical, supplier: east }
            exp_annotations:
              summary: Supplier east refuses the account
      - { eval_time: 20m, alertname: SeatwatchAccountRefused, exp_alerts: [] }
      - eval_time: 25m
        alertname: SeatwatchAccountRefused
        exp_alerts:
          - exp_labels: { severity: critical, supplier: east }
            exp_annotations:
              summary: Supplier east refuses the account

  - name: a hold may be pending for a minute
    interval: 1m
    input_series:
      - series: seatwatch_unsettled_hold_age_seconds
        values: 0+60x10
    alert_rule_test:
      - { eval_time: 2m, alertname: SeatwatchUnsettledHold, exp_alerts: [] }
      - eval_time: 5m
        alertname: SeatwatchUnsettledHold
        exp_alerts:
          - exp_labels: { severity: critical }
            exp_annotations:
              summary: A hold has waited 5m 0s for its supplier

  - name: webhooks that keep failing
    interval: 1m
    input_series:
      - series: seatwatch_webhooks_total{outcome="failed"}
        values: 0+3x30
      - series: seatwatch_webhooks_total{outcome="delivered"}
        values: 0+1x30
    alert_rule_test:
      - { eval_time: 10m, alertname: SeatwatchWebhooksFailing, exp_alerts: [] }
      - eval_time: 20m
        alertname: SeatwatchWebhooksFailing
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations:
              summary: 75% of webhook deliveries fail

  - name: a panic, and a backlog
    interval: 1m
    input_series:
      - series: seatwatch_actor_restarts_total{instance="a", actor="shard"}
        values: 0 0 1x10
      - series: seatwatch_mailbox_depth{instance="a", actor="recorder"}
        values: 0 5000x10
    alert_rule_test:
      - { eval_time: 1m, alertname: SeatwatchActorRestarted, exp_alerts: [] }
      - eval_time: 3m
        alertname: SeatwatchActorRestarted
        exp_alerts:
          - exp_labels: { severity: warning, instance: a, actor: shard }
            exp_annotations:
              summary: The shard actor of a has panicked
      - { eval_time: 3m, alertname: SeatwatchBacklog, exp_alerts: [] }
      - eval_time: 7m
        alertname: SeatwatchBacklog
        exp_alerts:
          - exp_labels: { severity: warning, instance: a, actor: recorder }
            exp_annotations:
              summary: The recorder actor of a is falling behind

  - name: lost commits, no mark, and a ticket too many
    interval: 1m
    input_series:
      - series: seatwatch_database_went_back{instance="a"}
        values: 0 0 1x10
      - series: seatwatch_no_high_water_mark{instance="a"}
        values: 0 0 1x10
      - series: seatwatch_unwanted_tickets{instance="a"}
        values: 0 0 2x10
      - series: seatwatch_unexplained{instance="a"}
        values: 0 0 3x10
    alert_rule_test:
      - { eval_time: 1m, alertname: SeatwatchUnexplained, exp_alerts: [] }
      - eval_time: 3m
        alertname: SeatwatchUnexplained
        exp_alerts:
          - exp_labels: { severity: critical }
            exp_annotations: { summary: Reconciling has left 3 unexplained }
      - { eval_time: 1m, alertname: SeatwatchDatabaseWentBack, exp_alerts: [] }
      - { eval_time: 1m, alertname: SeatwatchNoHighWaterMark, exp_alerts: [] }
      - { eval_time: 1m, alertname: SeatwatchUnwantedTicket, exp_alerts: [] }
      - eval_time: 2m
        alertname: SeatwatchDatabaseWentBack
        exp_alerts:
          - exp_labels: { severity: critical }
            exp_annotations:
              summary: The database has lost commits, and booking is paused
      - eval_time: 3m
        alertname: SeatwatchNoHighWaterMark
        exp_alerts:
          - exp_labels: { severity: critical, instance: a }
            exp_annotations:
              summary: a might not notice the database losing commits
      - eval_time: 2m
        alertname: SeatwatchUnwantedTicket
        exp_alerts:
          - exp_labels: { severity: critical }
            exp_annotations:
              summary: "Tickets that no order needs: 2"

  - name: the first unreadable row is alerted, for ten minutes
    interval: 1m
    input_series:
      - series: seatwatch_unreadable_total{instance="a", kind="order"}
        values: _ _ 1x20
      - series: seatwatch_alerts_total{instance="a", outcome="failed"}
        values: _ _ 1 3x19
    alert_rule_test:
      - eval_time: 3m
        alertname: SeatwatchUnreadable
        exp_alerts:
          - exp_labels: { severity: warning, instance: a, kind: order }
            exp_annotations:
              summary: a could not read some order
      - { eval_time: 15m, alertname: SeatwatchUnreadable, exp_alerts: [] }
      - eval_time: 4m
        alertname: SeatwatchAlertsFailing
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations:
              summary: An alert channel does not take its messages
