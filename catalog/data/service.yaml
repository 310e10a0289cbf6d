- id: stripe
  purpose: service
  operator: stripe
  user_agent: Stripe/1.0
  note: payment callbacks

- id: paypal
  purpose: service
  operator: paypal
  user_agent: PayPal IPN
  note: payment callbacks
