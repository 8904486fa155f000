apiVersion: 1
providers:
  - name: askonce
    options: {path: /var/lib/grafana/dashboards}
