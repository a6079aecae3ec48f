# cache.db is this model as format 1 stores it. Never write it again: every later release must open it as it is.
history: 36500d
entities:
  studio:
    key: id
    unique: [code]
    attributes: {id: integer, code: text, name: {type: text, required: true}}
    relationships:
      films: {to: film, many: true, inverse: studio, delete: cascade}
  film:
    key: id
    indexes: [year]
    search: [title]
    attributes:
      id: text
      title: text
      year: integer
      score: {type: real, default: 0.5}
      shout: {type: text, derived: upper(title)}
    relationships:
      studio: {to: studio}
      cast: {to: actor, many: true, ordered: true, inverse: films, orphans: delete}
      prizes: {to: prize, many: true, inverse: film, delete: deny}
  actor:
    key: name
    attributes: {name: text}
    relationships:
      films: {to: film, many: true}
  prize:
    key: [film, year]
    attributes: {year: integer}
    relationships:
      film: {to: film}
feeds:
  studios: {url: studios.json, entity: studio}
  films: {url: films.json, entity: film, map: {studio: {by: code}, cast: {create: true}}}
  scores: {url: scores.json, entity: film}
  prizes: {url: prizes.json, entity: prize}
