# Has Observe by Snowflake track the share that the SQL of `sharepulse publish --setup` creates.
# WARNING: its tables name every customer. Inbound shares are an invite-only preview, for a tenant in
# the same cloud and region as your account. Each provider takes its credentials from the environment.

terraform {
  required_version = ">= 1.5"
  required_providers {
    observe   = { source = "observeinc/observe", version = ">= 0.14.75" }
    snowflake = { source = "snowflakedb/snowflake", version = ">= 1.0" }
    time      = { source = "hashicorp/time" }
  }
}

provider "snowflake" {
  role                     = "ACCOUNTADMIN"
  preview_features_enabled = ["snowflake_share_resource"]
}

variable "provider_account" {
  description = "Your Snowflake account, as ORGANIZATION.ACCOUNT."
  type        = string
{%- if let Some(provider) = provider %}
  default     = "{{ provider }}"
{%- endif %}
}

variable "other_accounts" {
  description = "The share's other accounts, as ORGANIZATION.ACCOUNT. Taking one out of this list ends its access."
  type        = list(string)

  validation {
    condition     = alltrue([for account in var.other_accounts : can(regex("^[A-Za-z0-9]+[.][A-Za-z0-9_]+$", account))])
    error_message = "Write each account as ORGANIZATION.ACCOUNT."
  }
}

variable "prove_ownership" {
  description = "True for one apply, if this is the account's first share in Observe. Then apply again without it, to clear the token."
  type        = bool
  default     = false
}

data "observe_inbound_share_setup" "tenant" {}

# A secret that is good for 24 hours. Until it is cleared it is in the share's comment and in Terraform's state.
resource "observe_inbound_share_registration_token" "proof" {
  count            = var.prove_ownership ? 1 : 0
  provider_account = var.provider_account
}

import {
  to = snowflake_share.sharepulse
  id = "{{ SHARE }}"
}

resource "snowflake_share" "sharepulse" {
  name     = "{{ SHARE }}"
  accounts = concat([data.observe_inbound_share_setup.tenant.consumer_account], var.other_accounts)
  comment  = var.prove_ownership ? sensitive(observe_inbound_share_registration_token.proof[0].token) : ""
}

# snowflake_share only ever adds accounts, so each of these removes its account when it leaves the list.
# An account that was added in any other way goes on reading until you run:
#   ALTER SHARE {{ SHARE }} REMOVE ACCOUNTS = ORGANIZATION.ACCOUNT;
resource "snowflake_execute" "other_account" {
  for_each   = toset([for account in var.other_accounts : upper(account)])
  execute    = "ALTER SHARE {{ SHARE }} ADD ACCOUNTS = ${each.key}"
  revert     = "ALTER SHARE {{ SHARE }} REMOVE ACCOUNTS = ${each.key}"
  depends_on = [snowflake_share.sharepulse]
}

# Registering fails for about 30 seconds after an account is added.
resource "time_sleep" "share_visible" {
  create_duration = "45s"
  depends_on      = [snowflake_share.sharepulse]
}

resource "observe_inbound_share" "sharepulse" {
  share_name       = snowflake_share.sharepulse.name
  provider_account = var.provider_account
  label            = "sharepulse"
  depends_on       = [time_sleep.share_visible]
}
{%- for table in self::shared() %}

resource "observe_inbound_share_table" "{{ table.name|lower }}" {
  share_id      = observe_inbound_share.sharepulse.oid
  schema_name   = "{{ schema }}"
  table_name    = "{{ table.name }}"
  dataset_label = "sharepulse/{{ table.label }}"
{%- if table.dataset == Dataset::Event %}
  dataset_kind  = "Event"

  valid_from_field = "{{ table.columns[0].0 }}"
{%- else %}
  dataset_kind  = "Table"
{%- endif %}
}
{%- endfor %}
