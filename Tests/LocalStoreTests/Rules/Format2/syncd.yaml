# cache.db is this model as format 2 stores it. Never write it again: every later release must open it as it is.
history: 36500d
entities:
  studio:
    keep_history: forever
    key: id
    unique: [code]
    attributes: {id: integer, code: text, name: {type: text, required: true}}
    relationships:
      films: {to: film, many: true, inverse: studio, delete: cascade}
  film:
    keep_history: forever
    key: id
    indexes: [year]
    search: [title]
    attributes:
      id: text
      title: text
      year: integer
      score: {type: real, default: 0.5}
      shout: {type: text, derived: upper(title)}
      seen: {type: timestamp, stamp: inserted}
    relationships:
      studio: {to: studio}
      cast: {to: actor, many: true, ordered: true, inverse: films, orphans: delete}
      prizes: {to: prize, many: true, inverse: film, delete: deny}
  actor:
    keep_history: forever
    key: name
    attributes: {name: text}
    relationships:
      films: {to: film, many: true}
  prize:
    keep_history: forever
    key: [film, year]
    attributes: {year: integer}
    relationships:
      film: {to: film}
feeds:
  studios: {url: studios.json, entity: studio}
  films: {url: films.json, entity: film, map: {studio: {by: code}, cast: {create: true}}}
  scores: {url: scores.json, entity: film}
  prizes: {url: prizes.json, entity: prize}
