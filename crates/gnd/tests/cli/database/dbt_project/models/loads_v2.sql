select hub, count(*) as parcels from {{ ref('routed') }} group by hub
