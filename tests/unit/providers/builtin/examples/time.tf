resource "time_sleep" "a" {
  create_duration = "1ms"
}

resource "time_static" "now" {}

resource "time_static" "given" {
  rfc3339 = "2020-02-29T23:59:58+05:30"
}

resource "time_offset" "now" {
  offset_hours = -3
}

resource "time_offset" "month_end" {
  base_rfc3339   = "2023-12-31T00:00:00-08:00"
  offset_days    = 31
  offset_months  = 1
  offset_seconds = -1
  offset_years   = 1
}

resource "time_rotating" "now" {
  rotation_days  = 3
  rotation_hours = 5
}

resource "time_rotating" "given" {
  rfc3339        = "2020-02-29T00:00:00Z"
  rotation_years = 200
}

resource "time_rotating" "due" {
  rotation_rfc3339 = "2200-01-01T00:00:00Z"
}

output "same" {
  value = [time_static.given, time_offset.month_end, time_rotating.given, time_rotating.now.unix - time_static.now.unix < 86400]
}
