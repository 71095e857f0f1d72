
(* Statements as they are written, and their lowering to polynomials. *)

(* The real k-th root, which has the sign of x. *)
Definition root (k : nat) (x : R) : R :=
  if Rlt_dec 0 x then Rpower x (/ INR k) else if Rlt_dec x 0 then - Rpower (- x) (/ INR k) else 0.
Definition radical k := match k with 2%nat => sqrt | _ => root k end.
Lemma radical_ok k a : (1 <=? k)%nat = true -> Nat.odd k = true \/ 0 <= a ->
  radical k a ^ k = a /\ (0 <= a -> 0 <= radical k a) /\ (a < 0 -> radical k a < 0).
Proof.
  intros P D. destruct (Nat.eq_dec k 2) as [-> | N].
  { destruct D as [D | D]; [easy |]. pose proof (sqrt_pos a). pose proof (sqrt_sqrt a D). simpl. lra. }
  replace (radical k) with (root k) by now destruct k as [| [| []]]. destruct k; [easy |].
  assert (power : forall b, 0 < b -> Rpower b (/ INR (S k)) ^ S k = b /\ 0 < Rpower b (/ INR (S k))).
  { split; [| apply exp_pos]. rewrite <- Rpower_pow, Rpower_mult, Rinv_l, Rpower_1; auto; [now apply not_0_INR | apply exp_pos]. }
  unfold root. destruct Rlt_dec as [above |]; [destruct (power a above); lra |]. destruct Rlt_dec; [| simpl; lra].
  destruct D as [[m E]%Nat.odd_spec |], (power (- a)) as [A B]; try lra. set (own := Rpower _ _) in *. split; [| lra].
  replace (- own) with (-1 * own) by ring. rewrite Rpow_mult_distr, A, E, Nat.add_1_r, pow_1_odd. ring.
Qed.

Inductive expr :=
  | Num (n : Z) | Var (i : Z) | Neg (a : expr) | Add (a b : expr) | Sub (a b : expr) | Mul (a b : expr) | Div (a b : expr)
  | Pow (a : expr) (n : nat) | Abs (a : expr) | Min (a b : expr) | Max (a b : expr) | Root (k : nat) (a : expr).
Fixpoint value (x : Z -> R) e : R :=
  match e with
  | Num n => IZR n | Var i => x i | Neg a => - value x a | Add a b => value x a + value x b | Sub a b => value x a - value x b
  | Mul a b => value x a * value x b | Div a b => value x a / value x b | Pow a n => value x a ^ n | Abs a => Rabs (value x a)
  | Min a b => Rmin (value x a) (value x b) | Max a b => Rmax (value x a) (value x b) | Root k a => radical k (value x a)
  end.
Inductive sign := AtLeast | Above | AtMost | Below | Equal | Unequal.
Inductive comparison := C (l : expr) (s : sign) (r : expr).
Definition is_true x (c : comparison) := let (l, s, r) := c in
  match s with
  | AtLeast => value x l >= value x r | Above => value x l > value x r | AtMost => value x l <= value x r
  | Below => value x l < value x r | Equal => value x l = value x r | Unequal => value x l <> value x r
  end.
Fixpoint OneOf x cs := match cs with [] => False | [c] => is_true x c | c :: cs => is_true x c \/ OneOf x cs end.
Definition relation_of (c : comparison) := let (_, s, _) := c in
  match s with AtLeast | AtMost => Ge | Above | Below => Gt | Equal => Eq | Unequal => Ne end.
Definition difference (c : comparison) := let (l, s, r) := c in match s with AtMost | Below => Sub r l | _ => Sub l r end.

Inductive operation := Reciprocal | Absolute | Radical (k : nat) | Slack (r : relation).
Definition same_operation (o p : operation) : {o = p} + {o <> p}.
Proof. repeat decide equality. Defined.
Definition is_related r a : {related r a} + {~ related r a}.
Proof. destruct r; simpl; [apply Rle_dec | apply Rlt_dec | apply Req_EM_T | destruct (Req_EM_T a 0); auto]. Qed.
Definition result op a :=
  match op with Reciprocal => 1 / a | Absolute => Rabs a | Radical k => radical k a | Slack r => if is_related r a then a else 1 end.

(* A premise, a new variable, the use of a lemma, or a conjunct of the conclusion with its lemma. *)
Inductive item :=
  | Assume (alternatives : list comparison) | Define (i : Z) | Apply (k : nat)
  | Conclude (alternatives : list comparison) (k : nat).
Definition Statement x goal : list item -> Prop := fold_right
  (fun own (rest : Prop) =>
    match own with Assume cs => OneOf x cs -> rest | Conclude cs _ => OneOf x cs /\ rest | _ => rest end)
  (OneOf x goal).

(* A polynomial over a denominator. *)
Inductive fraction := Q (above : poly) (below : positive).
Definition above (f : fraction) := let (p, _) := f in p.
Definition Stands x a (f : fraction) := let (p, d) := f in eval x p = IZR (Z.pos d) * a.
Definition plus (f g : fraction) := let (p, d) := f in let (q, e) := g in
  let '(_, (d', e')) := Pos.ggcd d e in Q (add (scale (Z.pos e') p) (scale (Z.pos d') q)) (d * e').
Definition product (f g : fraction) := let (p, d) := f in let (q, e) := g in Q (mul q p) (d * e).
Definition opposite (f : fraction) := let (p, d) := f in Q (scale (-1) p) d.
Definition minus f g := plus f (opposite g).
Fixpoint power f n := match n with O => Q (K 1) 1 | S n => product f (power f n) end.
Definition unknown i := Q (X i Nil (K 1)) 1.
Definition quotient x (f : fraction) := let (p, d) := f in eval x p / IZR (Z.pos d).

Section Stands.
Variable x : Z -> R.
Lemma stands_holds a f r : Stands x a f -> holds x (F r (above f)) <-> related r a.
Proof. destruct f; simpl. intros ->. apply related_scaled. Qed.
Lemma stands_plus a b f g : Stands x a f -> Stands x b g -> Stands x (a + b) (plus f g).
Proof.
  destruct f as [p d], g as [q e]. unfold plus. pose proof (Pos.ggcd_correct_divisors d e) as G.
  destruct (Pos.ggcd d e) as [c [d' e']], G as [-> ->]. cbn [Stands]. intros A B.
  rewrite eval_add, !eval_scale, A, B, !Pos2Z.inj_mul, !mult_IZR. ring.
Qed.
Lemma stands_product a b f g : Stands x a f -> Stands x b g -> Stands x (a * b) (product f g).
Proof. destruct f, g; cbn [Stands product]. intros A B. rewrite eval_mul, A, B, Pos2Z.inj_mul, mult_IZR. ring. Qed.
Lemma stands_opposite a f : Stands x a f -> Stands x (- a) (opposite f).
Proof. destruct f; simpl. intros A. rewrite eval_scale, A. ring. Qed.
Lemma stands_minus a b f g : Stands x a f -> Stands x b g -> Stands x (a - b) (minus f g).
Proof. intros. now apply stands_plus, stands_opposite. Qed.
Lemma stands_whole p a : eval x p = a -> Stands x a (Q p 1).
Proof. simpl. lra. Qed.
Lemma stands_power a f n : Stands x a f -> Stands x (a ^ n) (power f n).
Proof. induction n; intros; [now apply stands_whole | apply stands_product; auto]. Qed.
Lemma stands_unknown i : Stands x (x i) (unknown i).
Proof. simpl. ring. Qed.
Lemma stands_quotient f : Stands x (quotient x f) f.
Proof. destruct f as [p d]; simpl. pose proof (positive_gt0 d). field. lra. Qed.
End Stands.
#[export] Hint Resolve stands_plus stands_product stands_opposite stands_minus stands_power stands_unknown : stands.

(* The operations that have been applied so far, each with its operand and the variable that holds its value. *)
Definition table := list (operation * fraction * Z).
Definition Sound x : table -> Prop := Forall (fun '(op, f, i) => exists a, Stands x a f /\ x i = result op a).
Definition constant p := is_zero (sub p (K (lead p))).
(* A guess at the k-th root of n, bit by bit. *)
Definition whole_root k n := fold_right
  (fun bit guess => let next := (guess + 2 ^ Z.of_nat bit)%Z in if (next ^ k <=? n)%Z then next else guess)
  0%Z (seq 0 (S (Z.to_nat (Z.log2 n / k)))).
Definition of_constant op (c : Z) (d : positive) :=
  match op, c with
  | Reciprocal, Z.pos n => Some (Q (K (Z.pos d)) n) | Reciprocal, Z.neg n => Some (Q (K (Z.neg d)) n)
  | Absolute, _ => Some (Q (K (Z.abs c)) d)
  | Radical k, _ => let e := Z.of_nat k in let b := Z.abs (whole_root e (Z.abs c * Z.pos d ^ (e - 1))) in
      if (1 <=? k)%nat && (Nat.odd k || (0 <=? c)%Z) && (b ^ e * Z.pos d =? Z.abs c * Z.pos d ^ e)%Z
      then Some (Q (K (if (0 <=? c)%Z then b else - b)) d) else None
  | _, _ => None
  end.
Fixpoint find op (f : fraction) (t : table) :=
  match t with
  | (own, g, i) :: t => if if same_operation op own then is_zero (above (minus f g)) else false then Some (unknown i) else find op f t
  | [] => let (p, d) := f in if constant p then of_constant op (lead p) d else None
  end.
Definition bind {A} (f : option fraction) (next : fraction -> option A) := match f with Some f => next f | None => None end.
Section Lower.
Variables (leaf : Z -> option fraction) (t : table).
Fixpoint lower e :=
  let extreme join f g := bind (find Absolute (minus f g) t) (fun h => Some (product (join (plus f g) h) (Q (K 1) 2))) in
  match e with
  | Num n => Some (Q (K n) 1) | Var i => leaf i | Neg a => bind (lower a) (fun f => Some (opposite f))
  | Pow a n => bind (lower a) (fun f => Some (power f n)) | Abs a => bind (lower a) (fun f => find Absolute f t)
  | Root k a => bind (lower a) (fun f => find (Radical k) f t)
  | Add a b => bind (lower a) (fun f => bind (lower b) (fun g => Some (plus f g)))
  | Sub a b => bind (lower a) (fun f => bind (lower b) (fun g => Some (minus f g)))
  | Mul a b => bind (lower a) (fun f => bind (lower b) (fun g => Some (product f g)))
  | Div a b => bind (lower a) (fun f => bind (lower b) (fun g => bind (find Reciprocal g t) (fun h => Some (product f h))))
  | Min a b => bind (lower a) (fun f => bind (lower b) (extreme minus f))
  | Max a b => bind (lower a) (fun f => bind (lower b) (extreme plus f))
  end.
Definition fact_of c := bind (lower (difference c)) (fun f => Some (F (relation_of c) (above f))).
End Lower.

Definition Gives x a found := forall f, found = Some f -> Stands x a f.
Lemma gives_some x a f : Stands x a f -> Gives x a (Some f).
Proof. now intros ? ? [= <-]. Qed.
Lemma gives_bind x a b found next : Gives x a found -> (forall f, Stands x a f -> Gives x b (next f)) -> Gives x b (bind found next).
Proof. destruct found; simpl; [intros G H; now apply H, G | easy]. Qed.
Lemma eval_constant x p : constant p = true -> eval x p = IZR (lead p).
Proof. intros E%(eval_zero x). rewrite eval_sub in E. simpl in E. lra. Qed.
Lemma same_powers k a b : (1 <=? k)%nat = true -> 0 <= a -> 0 <= b -> a ^ k = b ^ k -> a = b.
Proof.
  assert (less : forall n a b, 0 <= a < b -> a ^ S n < b ^ S n).
  { intros n u v ?. pose proof (pow_incr u v n). pose proof (pow_lt v n). pose proof (pow_le u n). simpl. nra. }
  destruct k; [easy |]. pose proof (less k a b). pose proof (less k b a). lra.
Qed.
Lemma constant_gives x op c d a : IZR c = IZR (Z.pos d) * a -> Gives x (result op a) (of_constant op c d).
Proof.
  intros E. pose proof (positive_gt0 d) as D.
  assert (size : IZR (Z.abs c) = IZR (Z.pos d) * Rabs a) by (rewrite abs_IZR, E, Rabs_mult, Rabs_pos_eq; lra).
  destruct op; cbn [of_constant result]; [| now apply gives_some | | easy].
  - destruct c as [| n | n]; [easy | |]; apply gives_some; pose proof (positive_gt0 n); cbn [Stands eval].
    + rewrite E. field. nra.
    + change (- IZR (Z.pos n) = IZR (Z.pos d) * a) in E. change (IZR (Z.neg d)) with (- IZR (Z.pos d)).
      replace (IZR (Z.pos n)) with (- (IZR (Z.pos d) * a)) by lra. field. nra.
  - generalize (whole_root (Z.of_nat k) (Z.abs c * Z.pos d ^ (Z.of_nat k - 1))). intros b.
    destruct (_ && _) eqn:T; [apply gives_some | easy]. apply andb_prop in T as [[P O%orb_prop]%andb_prop T%Z.eqb_eq].
    assert (sign : if (0 <=? c)%Z then 0 <= a else a < 0).
    { destruct (Z.leb_spec 0 c) as [S | S]; [apply IZR_le in S | apply IZR_lt in S]; nra. }
    destruct (radical_ok k a P) as [A [B N]]; [destruct O as [| O]; [| rewrite O in sign]; auto |].
    assert (V : IZR (Z.abs b) = IZR (Z.pos d) * Rabs (radical k a)).
    { apply (same_powers k); [easy | apply IZR_le; lia | pose proof (Rabs_pos (radical k a)); nra |].
      apply (f_equal IZR) in T. rewrite !mult_IZR, <- !pow_IZR, size in T. rewrite Rpow_mult_distr, RPow_abs, A. nra. }
    cbn [Stands eval]. destruct (0 <=? c)%Z; rewrite ?opp_IZR, V; [rewrite Rabs_pos_eq | rewrite Rabs_left]; auto; ring.
Qed.
Lemma find_gives x op a f t : Stands x a f -> Sound x t -> Gives x (result op a) (find op f t).
Proof.
  intros A. induction 1 as [| [[own g] i] t [b [B E]] _ IH]; simpl.
  - destruct f as [p d], (constant p) eqn:E; [| easy]. apply constant_gives. now rewrite <- (eval_constant x).
  - destruct same_operation as [<- |]; [| easy]. destruct is_zero eqn:Z; [| easy]. apply (eval_zero x) in Z.
    apply (stands_holds x (a - b) _ Eq), Rminus_diag_uniq in Z; [| auto with stands].
    rewrite Z, <- E. apply gives_some, stands_unknown.
Qed.
Lemma lower_gives x y leaf t e : (forall i, Gives x (y i) (leaf i)) -> Sound x t -> Gives x (value y e) (lower leaf t e).
Proof.
  intros L S. assert (half : Stands x (/ 2) (Q (K 1) 2)) by (simpl; lra).
  induction e; cbn [lower value]; try apply L; repeat (eapply gives_bind; [eassumption | intros]);
    try (apply gives_some; auto with stands; now apply stands_whole); try now apply (find_gives x Absolute).
  4: now apply (find_gives x (Radical k)).
  all: eapply gives_bind; [apply find_gives; eauto with stands | intros; apply gives_some].
  - replace (_ / _) with (value y e1 * (1 / value y e2)) by (unfold Rdiv; ring). auto with stands.
  - replace (Rmin _ _) with ((value y e1 + value y e2 - Rabs (value y e1 - value y e2)) * / 2); [auto with stands |].
    unfold Rmin, Rabs. destruct Rle_dec, Rcase_abs; lra.
  - replace (Rmax _ _) with ((value y e1 + value y e2 + Rabs (value y e1 - value y e2)) * / 2); [auto with stands |].
    unfold Rmax, Rabs. destruct Rle_dec, Rcase_abs; lra.
Qed.
Lemma difference_holds x c : related (relation_of c) (value x (difference c)) <-> is_true x c.
Proof. destruct c as [l [] r]; simpl; lra. Qed.
Lemma fact_holds x y leaf t c f : (forall i, Gives x (y i) (leaf i)) -> Sound x t -> fact_of leaf t c = Some f ->
  holds x f <-> is_true y c.
Proof.
  intros L S. unfold fact_of. destruct lower eqn:E; [intros [= <-] | easy]. rewrite <- difference_holds.
  exact (stands_holds _ _ _ _ (lower_gives x y _ _ _ L S _ E)).
Qed.
Lemma one_of x cs : OneOf x cs <-> Exists (is_true x) cs.
Proof.
  induction cs as [| c cs IH]; [now rewrite Exists_nil |]. rewrite Exists_cons, <- IH. destruct cs; simpl; tauto.
Qed.
