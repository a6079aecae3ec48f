# yaml-language-server: $schema=syncd.schema.json
#
# A source whose refresh tokens are replaced as they are used: an athlete's activities on Strava.
# Put your application's id in `client_id`, and get the first refresh token from its consent screen.
#
#   export STRAVA_CLIENT_SECRET=... STRAVA_REFRESH_TOKEN=...
#   syncd refresh -c config/refresh-token.yaml
#   syncd query -c config/refresh-token.yaml activity order=started.desc limit=5
#
# The latest refresh token is kept in activities.db.tokens, so the variable never has to change.

store: activities.db
socket: activities.sock

entities:
  activity:
    key: id
    attributes: {id: integer, name: text, sport: text, meters: real, started: timestamp}

feeds:
  activities:
    url: https://www.strava.com/api/v3/athlete/activities
    every: 1h
    auth:
      oauth2:
        token_url: https://www.strava.com/oauth/token
        client_id: CLIENT_ID
        client_secret: {env: STRAVA_CLIENT_SECRET}
        refresh_token: {env: STRAVA_REFRESH_TOKEN}
        client_auth: body
    query: {per_page: 200}
    paginate: {style: page, param: page}
    # The records spell a time in ISO 8601, and `after` takes seconds. An activity may be uploaded days after it began.
    incremental: {cursor: start_date, param: after, format: epoch_s, lookback: 7d}
    entity: activity
    map: {sport: sport_type, meters: distance, started: start_date}
