select id, hub, state, grams, case when id = 2 then ' ' else label end as label, day from {{ ref('scans') }}
