select hub, count(*) as parcels from {{ ref('parcels') }} group by hub
