// The texts of operators, their keys and the audit trail, in English.

export const people = {
  "operators.about": "Each signs in with a key of their own. The admin key goes on working.",
  "operators.none": "There is no operator yet, so only the admin key signs in.",
  "operators.create": "New operator",
  "operators.nameHint": "The audit trail shows it. It cannot be changed later.",
  "operators.role": "Role",
  "operators.roles": "Roles",
  "operators.you": "You",
  "operators.changeRole": "Change role",
  "operators.roleTitle": "Change the role of {name}",
  "operators.rotate": "Replace key",
  "operators.rotateTitle": "Replace the key of {name}?",
  "operators.rotateAbout":
    "The old key stops working, and any other tab that uses it is signed out.",
  "operators.disableAbout":
    "The key is refused until it is enabled again, and any tab that uses it is signed out.",
  "operators.own": "This is you. Only another admin, or the admin key, can undo it.",
  "operators.keyTitle": "Key for {name}",

  "secrets.shownOnce": "Copy these now. They are not shown again.",
  "secrets.oneShownOnce": "Copy this now. It is not shown again.",
  "secrets.kept": "I have kept a copy",

  "audit.about": "Who did what, newest first. Times are Beijing time.",
  "audit.none": "Nothing has been done yet.",
  "audit.noMatch": "No entry matches.",
  "audit.time": "Time",
  "audit.actor": "Operator",
  "audit.action": "Action",
  "audit.mentions": "Mentions",
  "audit.happened": "What happened",
  "audit.signedIn": "Role and source",
  "audit.adminKey": "The admin key",
};
