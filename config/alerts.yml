# Prometheus alert rules. They expect one cluster, scraped under job="seatwatch".
# docs/operations.md says what to do about each.
groups:
  - name: seatwatch
    rules:
      - alert: SeatwatchNodeDown
        expr: up{job="seatwatch"} == 0
        for: 1m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} cannot be scraped"

      - alert: SeatwatchAllNodesDown
        expr: absent(up{job="seatwatch"} == 1)
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: No node can be scraped

      - alert: SeatwatchDatabaseDown
        expr: seatwatch_service_up{service="sql"} == 0
        for: 30s
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.instance }} cannot reach the database"

      - alert: SeatwatchDatabaseWentBack
        expr: max(seatwatch_database_went_back) == 1
        labels: { severity: critical }
        annotations:
          summary: The database has lost commits, and booking is paused

      - alert: SeatwatchNoHighWaterMark
        expr: seatwatch_no_high_water_mark == 1
        for: 30s
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.instance }} might not notice the database losing commits"

      - alert: SeatwatchServiceDown
        expr: seatwatch_service_up{service!="sql"} == 0
        for: 2m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} cannot reach {{ $labels.service }}"

      - alert: SeatwatchNoLeader
        expr: sum(seatwatch_leader) == 0
        for: 1m
        labels: { severity: warning }
        annotations:
          summary: The cluster has no leader, so shards are not rebalanced

      - alert: SeatwatchTakeOver
        # The old owner may be back before SeatwatchNodeDown fires, or have been only slow.
        expr: increase(seatwatch_take_overs_total[10m]) > 0
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} has taken shards over as a standby"

      - alert: SeatwatchStaleRoutes
        expr: sum(seatwatch_stale_routes) > 0
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: "{{ $value }} routes have had no good poll for three periods"

      - alert: SeatwatchRailwayRefuses
        expr: sum(increase(seatwatch_polls_total{outcome="refused"}[10m])) > 0
        labels: { severity: warning }
        annotations:
          summary: The railway has refused polls in the last 10 minutes

      - alert: SeatwatchPollsFailing
        expr: |
          sum(rate(seatwatch_polls_total{outcome="failed"}[5m]))
            / sum(rate(seatwatch_polls_total[5m])) > 0.1
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "{{ $value | humanizePercentage }} of polls fail"

      - alert: SeatwatchPollsLate
        expr: |
          histogram_quantile(0.99,
            sum by (instance, le) (rate(seatwatch_poll_lateness_seconds_bucket[5m]))) > 5
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "Over 1% of the polls of {{ $labels.instance }} leave more than 5 s late"

      - alert: SeatwatchBudgetShort
        expr: sum(seatwatch_required_rate) / sum(seatwatch_budget_rate{pool="grab"}) > 2
        for: 30m
        labels: { severity: info }
        annotations:
          summary: "The set periods need {{ $value | humanize }} times railway.grab.rate"

      - alert: SeatwatchCircuitOpen
        expr: max by (supplier) (seatwatch_circuit_open) == 1
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: "Supplier {{ $labels.supplier }} does not answer, and gets no new holds"

      - alert: SeatwatchAccountRefused
        expr: sum by (supplier) (increase(seatwatch_holds_total{outcome="account"}[10m])) > 0
        labels: { severity: critical }
        annotations:
          summary: "Supplier {{ $labels.supplier }} refuses the account"

      - alert: SeatwatchUnsettledHold
        expr: max(seatwatch_unsettled_hold_age_seconds) > 120
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: "A hold has waited {{ $value | humanizeDuration }} for its supplier"

      - alert: SeatwatchUnexplained
        expr: max(seatwatch_unexplained) > 0
        labels: { severity: critical }
        annotations:
          summary: "Reconciling has left {{ $value }} unexplained"

      - alert: SeatwatchUnwantedTicket
        expr: sum(seatwatch_unwanted_tickets) > 0
        labels: { severity: critical }
        annotations:
          summary: "Tickets that no order needs: {{ $value }}"

      - alert: SeatwatchWebhooksFailing
        expr: |
          sum(rate(seatwatch_webhooks_total{outcome="failed"}[15m]))
            / sum(rate(seatwatch_webhooks_total[15m])) > 0.5
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: "{{ $value | humanizePercentage }} of webhook deliveries fail"

      - alert: SeatwatchUnreadable
        # A kind's counter is born at its first case, which `increase` alone would miss.
        expr: |
          increase(seatwatch_unreadable_total[10m]) > 0
            or (seatwatch_unreadable_total unless seatwatch_unreadable_total offset 10m)
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} could not read some {{ $labels.kind }}"

      - alert: SeatwatchAlertsFailing
        expr: sum(increase(seatwatch_alerts_total{outcome="failed"}[10m])) > 1
        labels: { severity: warning }
        annotations:
          summary: An alert channel does not take its messages

      - alert: SeatwatchActorRestarted
        expr: increase(seatwatch_actor_restarts_total[10m]) > 0
        labels: { severity: warning }
        annotations:
          summary: "The {{ $labels.actor }} actor of {{ $labels.instance }} has panicked"

      - alert: SeatwatchBacklog
        expr: seatwatch_mailbox_depth > 1000
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "The {{ $labels.actor }} actor of {{ $labels.instance }} is falling behind"
