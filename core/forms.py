"""The base of every form, and the forms for accounts and settings."""

from typing import Any

from django import forms
from django.contrib.auth.forms import AuthenticationForm
from django.contrib.auth.password_validation import validate_password
from django.core.validators import RegexValidator

from core.errors import BadInput, TryAgainLater
from core.llm.messages import ModelName
from core.models import Role, User
from core.passwords import count_attempt, forget_attempts
from core.text import storable


class Form(forms.Form):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.label_suffix = ""


class TextField(forms.CharField):
    """Free text. Django refuses a NUL and browsers send CRLF; both are taken in stride."""

    def to_python(self, value: Any) -> str:
        return storable(super().to_python(value) or "").replace("\r\n", "\n")


class ModelField(forms.CharField):
    widget = forms.TextInput({"list": "models", "placeholder": "anthropic:claude-sonnet-5-6"})

    def clean(self, value: Any) -> ModelName | None:
        name = super().clean(value)
        try:
            return ModelName.parse(name) if name else None
        except BadInput as error:
            raise forms.ValidationError(str(error)) from None


class SignInForm(AuthenticationForm):
    THROTTLED = "throttled"
    error_messages = AuthenticationForm.error_messages | {
        "invalid_login": "The email address or the password is wrong."
    }

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, label_suffix="", **kwargs)
        self.fields["username"].label = "Email"

    def clean_username(self) -> str:
        typed: str = self.cleaned_data["username"]
        known = User.objects.filter(username__iexact=typed).first()
        return known.username if known else typed

    def clean(self) -> dict[str, Any]:
        username = self.cleaned_data.get("username", "")
        try:
            count_attempt(username)
        except TryAgainLater as error:
            raise forms.ValidationError(str(error), code=self.THROTTLED) from None
        values = super().clean()
        if self.user_cache:
            forget_attempts(username)
        return values


class NewPasswordField(forms.CharField):
    widget = forms.PasswordInput({"autocomplete": "new-password"})
    default_validators = [validate_password]

    def __init__(self) -> None:
        super().__init__(strip=False, help_text="At least 10 characters.")


class PasswordForm(Form):
    password = NewPasswordField()


class AccountForm(Form):
    name = forms.CharField(label="Your name", max_length=100, help_text="Shown beside your notes.")
    email = forms.EmailField(max_length=150, help_text="You sign in with it. No mail is sent.")
    password = NewPasswordField()

    def __init__(self, user: User, data: Any = None) -> None:
        super().__init__(data, initial={"name": user.name, "email": user.email})
        self.user = user
        if user.pk and user.has_usable_password():
            self.fields["password"].required = False
            self.fields["password"].help_text = "Leave empty to keep your password."

    def clean_email(self) -> str:
        email: str = self.cleaned_data["email"].lower()
        if User.objects.filter(username__iexact=email).exclude(pk=self.user.pk).exists():
            raise forms.ValidationError("An account with this address exists. Sign in to it.")
        return email

    def edited_user(self) -> User:
        self.user.name = self.cleaned_data["name"]
        self.user.username = self.user.email = self.cleaned_data["email"]
        if self.cleaned_data["password"]:
            self.user.set_password(self.cleaned_data["password"])
        return self.user


class RoleForm(Form):
    role = forms.TypedChoiceField(choices=Role.choices, coerce=Role)


class ProviderForm(Form):
    api_key = forms.CharField(
        label="API key",
        required=False,
        widget=forms.PasswordInput({"autocomplete": "off"}),
        validators=[RegexValidator(r"^[!-~]*\Z", "A key has no spaces or accented letters.")],
    )
    base_url = forms.CharField(
        label="Address",
        required=False,
        help_text="Only for a gateway or a local server, such as http://localhost:11434/v1.",
        validators=[RegexValidator(r"^https?://[^\s@]+\Z", "Start with http:// or https://.")],
    )


class DefaultModelForm(Form):
    model = ModelField(
        label="Default model",
        required=False,
        help_text="Groups your notes, and is suggested for new judges.",
    )


class PriceForm(Form):
    model = ModelField()
    input = forms.DecimalField(label="Input", min_value=0, max_value=10_000, decimal_places=6)
    output = forms.DecimalField(label="Output", min_value=0, max_value=10_000, decimal_places=6)


class LimitsForm(Form):
    at_once = forms.IntegerField(label="Calls at once", min_value=1, max_value=1000, required=False)
    per_minute = forms.IntegerField(
        label="Calls a minute", min_value=1, max_value=10**6, required=False
    )
