{% test is_even(model, column_name) %}
select 1 as failure from {{ model }} where {{ column_name }} % 2 = 1
{% endtest %}

{% test has_rows(model) %}
select count(*) as n from {{ model }} having count(*) = 0
{% endtest %}
