select p.id, h.id from {{ ref('parcels') }} p join {{ source('raw', 'hubs') }} h on h.id = p.hub where h.region = 'east'
