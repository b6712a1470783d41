# Every key of format 1, and of its plan. Users keep such files, so this one never changes.
format: 1
name: welcome
description: Welcome each new customer once.
schedule: 30 7 * * mon
timeZone: Europe/Lisbon
script: true
inputs:
  people: {type: list, default: [ann@example.org, bo@example.org], description: Whom to welcome.}
  greeting: {type: string, default: Welcome}
  opening: {type: date, default: 2027-04-15}
  bags: {type: integer, default: 2}
  kilos: {type: number, default: 0.5}
  wanted: {type: boolean, default: yes}
  shop: {type: object, default: {name: Example Roasters}}
consent: {tools: [gmail_send], recipients: [ann@example.org, "@example.org"], maxPerRun: 5}
plan:
  steps:
    - {id: starred, use: gmail_search_messages, args: {query: "is:starred"}, limit: 10}
    - id: each
      for_each: inputs.people
      as: person
      once: person
      on_error: continue
      after: [starred]
      steps:
        - id: mail
          use: gmail_send
          when: inputs.wanted
          args:
            to: ${person}
            subject: ${inputs.greeting} to ${inputs.shop.name}
            body: ${inputs.bags} bags of ${inputs.kilos} kg await you from ${addDays(inputs.opening, 1)}.
  answer: Welcomed.
