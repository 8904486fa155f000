rule_files: [alerts.yml]

tests:
  - name: a wrong share counts only with enough audits behind it
    interval: 1m
    input_series:
      - {series: askonce_wrong_answer_budget, values: 0.02x40}
      - {series: 'askonce_audited_wrong_share{kb="busy"}', values: 0.05x40}
      - {series: 'askonce_recent_audits{kb="busy"}', values: 300x40}
      - {series: 'askonce_audited_wrong_share{kb="new"}', values: 0.2x40}
      - {series: 'askonce_recent_audits{kb="new"}', values: 5x40}
    alert_rule_test:
      - eval_time: 35m
        alertname: AskonceWrongAnswersOverBudget
        exp_alerts:
          - exp_labels: {kb: busy, severity: warning}
            exp_annotations: {summary: Audits of busy find more wrong answers than the budget allows.}

  - name: a breaker's probes do not end its alert
    interval: 1m
    input_series:
      - {series: 'askonce_breaker_state{model="large"}', values: 0 2 1 2 2}
    alert_rule_test:
      - eval_time: 4m
        alertname: AskonceModelBreakerOpen
        exp_alerts:
          - exp_labels: {model: large, severity: page}
            exp_annotations: {summary: Questions are being kept away from large.}
